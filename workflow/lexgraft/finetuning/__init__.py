"""What fine-tuning trains on, and its losses: the transfer methods."""
