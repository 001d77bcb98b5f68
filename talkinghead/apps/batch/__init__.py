"""Many videos from one job list: each row is checked, made by the one engine, moved into place and recorded."""
