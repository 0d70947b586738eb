"""A job's `run`: its arguments, its execution and its results."""
