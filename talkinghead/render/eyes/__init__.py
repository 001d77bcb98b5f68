"""Eyeballs and lids."""
