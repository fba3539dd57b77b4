"""Config, planner and store. Nothing here imports torch."""
