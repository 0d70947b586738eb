"""Compile and run device code."""
