"""The config models: the one source of defaults, checks and the reference page."""
