"""Verifiers of every `acc` op, with MLIR's diagnostics."""

from accforge.ir.dialects.acc.verifiers import atomics, codegen, constructs, data, loop, signatures

__all__ = ["atomics", "codegen", "constructs", "data", "loop", "signatures"]
