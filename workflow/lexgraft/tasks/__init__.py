"""Task types and their metrics."""
