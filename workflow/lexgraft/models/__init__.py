"""A model is an encoder, a lexicon and a head."""
