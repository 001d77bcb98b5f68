"""The networks that generate a take from speech."""
