"""Values that every stage may import."""
