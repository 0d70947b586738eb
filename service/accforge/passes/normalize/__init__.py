"""Passes that check and repair constructs, make clauses explicit and separate host from device code."""
