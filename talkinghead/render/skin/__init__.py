"""Moves the skin of a human face."""
