"""Turns the head, with neck and shoulders following."""
