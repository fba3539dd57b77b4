"""Turns each section of a study into jobs."""
