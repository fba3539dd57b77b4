"""Languages that are generated rather than read."""
