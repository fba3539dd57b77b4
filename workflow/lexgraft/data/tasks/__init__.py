"""Task files as examples, in train, dev and test splits."""
