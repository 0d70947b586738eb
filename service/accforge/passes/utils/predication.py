"""Put ops under an `scf.if`."""

from collections.abc import Iterable
from functools import reduce

from xdsl.dialects import arith, scf
from xdsl.ir import Block, Region, SSAValue

from accforge.ir.builder import Builder


def emit_conjunction(builder: Builder, conditions: Iterable[SSAValue]) -> SSAValue:
    """Emit the logical AND of `conditions`, which must not be empty."""
    return reduce(lambda left, right: builder.emit_value(arith.AndIOp(left, right)), conditions)


def emit_compare(builder: Builder, left: SSAValue, predicate: str, right: SSAValue | int) -> SSAValue:
    other = builder.emit_constant(right, left.type) if isinstance(right, int) else right
    return builder.emit_value(arith.CmpiOp(left, other, predicate))


def build_guard(builder: Builder, conditions: Iterable[SSAValue]) -> Builder:
    """Return a builder for ops that run when all `conditions` are true. With no conditions, return `builder`."""
    if not (condition_list := list(conditions)):
        return builder
    terminator = scf.YieldOp()
    builder.insert(scf.IfOp(emit_conjunction(builder, condition_list), [], Region(Block([terminator]))))
    return Builder.before(terminator)
