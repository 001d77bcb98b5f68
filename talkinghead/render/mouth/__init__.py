"""What shows between human lips."""
