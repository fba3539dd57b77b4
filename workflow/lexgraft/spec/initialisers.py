"""What the starts of a new lexicon read."""

MAP_VECTORS = ("wechsel", "aligned", "mapped")
"""The starts that compare the two languages' static vectors, and so read the text of both."""
