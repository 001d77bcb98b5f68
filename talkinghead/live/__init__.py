"""Motion and frames from sound that is still arriving."""
