"""Generators, file readers and tokenizers."""
