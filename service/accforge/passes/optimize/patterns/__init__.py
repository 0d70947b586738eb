"""The rules of `canonicalize`, one module to a subject, and the driver that applies them."""
