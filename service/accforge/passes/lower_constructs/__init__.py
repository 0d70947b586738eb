"""Passes that lower compute constructs to `acc.compute_region`."""
