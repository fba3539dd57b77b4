"""The public name of the dictionary between two sister languages."""

from lexgraft.data.generators.grammar import dictionary

__all__ = ["dictionary"]
