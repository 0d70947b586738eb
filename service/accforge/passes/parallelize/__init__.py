"""Passes that decide which loops run in parallel, and on which levels."""
