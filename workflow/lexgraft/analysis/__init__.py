"""The gap between languages, and features for choosing a source language."""
