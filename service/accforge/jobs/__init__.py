"""Request and result models."""
