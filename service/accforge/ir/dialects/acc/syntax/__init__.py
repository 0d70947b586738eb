"""The custom syntax of every `acc` op, in both of upstream's syntax variants."""

from accforge.ir.dialects.acc.syntax import attributes, codegen, constructs, data, generic, loop, symbols

__all__ = ["attributes", "codegen", "constructs", "data", "generic", "loop", "symbols"]
