"""Dialect-independent op and type interfaces for passes."""

# Imported for the interface implementations that they register.
from accforge.ir.interfaces import memref_storage, memref_variables, standard_ops

__all__ = ["memref_storage", "memref_variables", "standard_ops"]
