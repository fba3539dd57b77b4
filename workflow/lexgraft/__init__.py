"""Measure what an encoder trained on one language carries over to another."""
