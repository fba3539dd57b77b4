"""Logic that the planner and the jobs share. It imports no torch, and is part of a job's hash."""
