"""ASGI middleware for request bodies and shutdown."""
