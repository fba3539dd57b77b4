"""The parts of the page. Each is built from the numbers, and is empty when it has none."""
