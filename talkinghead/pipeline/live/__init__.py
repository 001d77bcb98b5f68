"""Frames from sound that is still arriving."""
