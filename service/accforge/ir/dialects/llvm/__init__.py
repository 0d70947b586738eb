"""The part of the `llvm` dialect that appears beside OpenACC: its types, globals, functions and simple ops."""

from xdsl.ir import Dialect

from accforge.ir.dialects.llvm import interfaces, intrinsics, loop_hints, symbols, types, values

__all__ = ["DIALECT", "interfaces", "intrinsics", "symbols", "types", "values"]

DIALECT = Dialect(
    "llvm",
    [*symbols.OPERATIONS, *values.OPERATIONS, *intrinsics.OPERATIONS],
    [*types.TYPES, *types.ATTRIBUTES, *loop_hints.ATTRIBUTES],
)
