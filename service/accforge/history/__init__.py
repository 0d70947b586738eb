"""Stored jobs as models: queries, pruning, exports and the result cache."""
