"""Separates the person from the background."""
