"""lexgraft beside what users would otherwise run. docs/performance.md has the method."""
