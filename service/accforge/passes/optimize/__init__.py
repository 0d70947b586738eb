"""Dialect-independent optimizations."""
