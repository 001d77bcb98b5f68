"""Compiled loops over pixels that the parts share."""
