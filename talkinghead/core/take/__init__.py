"""A performance as named curves, and the files that keep one."""
