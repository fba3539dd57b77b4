"""A module for each type of task that is fine-tuned, named after it. `TASK` is its class."""
