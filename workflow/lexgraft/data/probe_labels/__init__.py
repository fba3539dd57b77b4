"""The labels of probing tasks, from annotated corpora."""
