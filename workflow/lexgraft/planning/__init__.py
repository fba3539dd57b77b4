"""Loads a study and turns it into jobs. Nothing here imports torch."""
