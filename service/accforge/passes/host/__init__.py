"""Passes that lower host code to runtime calls."""
