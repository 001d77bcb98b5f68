"""Motion from sound that is still arriving."""
