"""Interfaces of ops with regions."""

from functools import singledispatch

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue

_LOOP_LIKE_OPS = {"acc.loop", "affine.for", "affine.parallel", "scf.for", "scf.forall", "scf.parallel", "scf.while"}


@singledispatch
def has_device_body(op: Operation) -> bool:
    """Whether the regions of `op`, which is outside the `acc` and `gpu` dialects, run on the device."""
    return False


@singledispatch
def get_then_condition(op: Operation) -> SSAValue | None:
    """The `i1` under which the first region of an if-then-else op runs."""
    return None


get_then_condition.register(scf.IfOp, lambda op: op.cond)


@singledispatch
def is_loop_like(op: Operation) -> bool:
    """Whether `op` has MLIR's loop-like interface."""
    return op.name in _LOOP_LIKE_OPS
