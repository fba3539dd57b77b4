"""Starting values for a new lexicon."""
