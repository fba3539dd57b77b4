"""Small classifiers on a frozen model's hidden states."""
