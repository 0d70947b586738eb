"""Fold `acc_on_device` where it is known whether the code runs on the host or the device (OpenACC 3.3, 3.2.17)."""

from collections.abc import Collection, Sequence

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IntegerType, SymbolRefAttr
from xdsl.ir import Operation, OpResult, Region

from accforge.analysis.gpu_dims import get_constant_through_casts
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc import OnDeviceOp
from accforge.ir.interfaces.symbols import as_call
from accforge.passes.utils.region_utils import erase_unused_definitions, move_ops, replace_op

# The values of `acc_device_t` in openacc.h.
DEFAULT, HOST, NOT_HOST, NVIDIA, CURRENT = 1, 2, 3, 4, 5

_ON_DEVICE_SYMBOL = SymbolRefAttr("acc_on_device")
_FOLDING_USERS = (scf.IfOp, arith.TruncIOp)


def is_device_query(op: Operation) -> bool:
    if len(op.operands) != 1 or len(op.results) != 1 or not isinstance(op.results[0].type, IntegerType):
        return False
    call = as_call(op)
    return isinstance(op, OnDeviceOp) or (call is not None and call.callee == _ON_DEVICE_SYMBOL)


def fold_device_queries(queries: Sequence[Operation], matching_device_types: Collection[int]) -> None:
    """Fold the `queries` (in program order) that have a constant argument, and remove the dead `scf.if` branches."""
    for query in reversed(queries):
        if (device_type := get_constant_through_casts(query.operands[0])) is not None:
            _replace_with_constant(query.results[0], device_type in matching_device_types)


def _replace_with_constant(result: OpResult, is_true: bool) -> None:
    while user := next((use.operation for use in result.uses if isinstance(use.operation, _FOLDING_USERS)), None):
        if isinstance(user, scf.IfOp):
            _inline_branch(user, user.true_region if is_true else user.false_region)
        else:
            _replace_with_constant(user.results[0], is_true)
    constant = Builder.before(result.op).emit_constant(int(is_true), result.type)
    replace_op(result.op, [constant])
    erase_unused_definitions([constant])


def _inline_branch(if_op: scf.IfOp, branch: Region) -> None:
    ops = [op for block in branch.blocks for op in block.ops]
    move_ops(ops[:-1], Builder.before(if_op))
    replace_op(if_op, list(ops[-1].operands) if ops else [])
