"""The side effects of an op, which decide whether it may be erased or merged with an equivalent op.

As in MLIR, the OpenACC runtime state is a separate resource from memory: `acc.set` does not block CSE of two loads.
"""

from enum import Flag, auto

from xdsl.dialects import acc
from xdsl.ir import Operation

from accforge.ir.dialects.acc import KernelEnvironmentOp, compute_ops
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, DataConstruct, DataDirective, DataEntryOp, DataExitOp
from accforge.ir.dialects.acc.segments import get_segment
from accforge.ir.interfaces.folding import has_identity, is_volatile, must_keep_if_unused
from accforge.ir.interfaces.memory import get_memory_effects
from accforge.ir.interfaces.symbols import as_call
from accforge.ir.op_info import get_op_info


class SideEffects(Flag):
    NONE = 0
    READS_MEMORY = auto()
    WRITES_MEMORY = auto()
    READS_RUNTIME = auto()
    WRITES_RUNTIME = auto()
    # Each execution produces a distinct result, as an allocation does.
    FRESH = auto()
    # It must run, though it changes nothing that another op reads.
    NEEDED = auto()


ALL_EFFECTS = ~SideEffects.NONE
_OBSERVABLE = SideEffects.WRITES_MEMORY | SideEffects.WRITES_RUNTIME | SideEffects.NEEDED

_RuntimeQuery = acc.GetDevicePtrOp | acc.DevicePtrOp | acc.UseDeviceOp | acc.CacheOp | compute_ops.OnDeviceOp
_RuntimeUpdate = acc.PresentOp | acc.NoCreateOp | acc.PrivateOp | acc.FirstprivateOp | acc.DeleteOp | acc.SetOp
_Construct = ComputeConstruct | DataConstruct | DataDirective | KernelEnvironmentOp | acc.LoopOp


def has_wait_clause(op: Operation) -> bool:
    """Whether `op` has a `wait` clause for any device type."""
    return bool(get_segment(op, "wait_operands")) or "wait" in op.properties or "waitOnly" in op.properties


def _get_acc_side_effects(op: Operation) -> SideEffects | None:
    if isinstance(op, _RuntimeQuery):
        return SideEffects.READS_RUNTIME
    if isinstance(op, _RuntimeUpdate):
        return SideEffects.WRITES_RUNTIME
    if isinstance(op, _Construct):
        # A wait makes the writes of other async queues visible.
        return ALL_EFFECTS if has_wait_clause(op) else SideEffects.WRITES_RUNTIME
    if isinstance(op, DataEntryOp | DataExitOp):
        return ALL_EFFECTS
    if isinstance(op, compute_ops.ParWidthOp | compute_ops.PrivateLocalOp):
        return SideEffects.FRESH
    return None


def get_side_effects(op: Operation) -> SideEffects:
    """Return the side effects of `op` itself, excluding the ops in its regions."""
    if op.name.startswith("acc.") and (acc_effects := _get_acc_side_effects(op)) is not None:
        return acc_effects
    memory_effects = get_memory_effects(op)
    if memory_effects is None or as_call(op) is not None or is_volatile(op):
        return ALL_EFFECTS
    if memory_effects.writes or memory_effects.frees:
        return SideEffects.READS_MEMORY | SideEffects.WRITES_MEMORY
    side_effects = SideEffects.READS_MEMORY if memory_effects.reads else SideEffects.NONE
    if memory_effects.allocates or has_identity(op):
        side_effects |= SideEffects.FRESH
    # An op with no results and no regions, like `cf.assert`, must have an effect that is not modeled.
    if must_keep_if_unused(op) or not (op.results or op.regions or get_op_info(type(op)).is_terminator):
        side_effects |= SideEffects.NEEDED
    return side_effects


def is_observable(side_effects: SideEffects) -> bool:
    return bool(side_effects & _OBSERVABLE)


def is_unused(op: Operation) -> bool:
    return all(result.first_use is None for result in op.results) and not get_op_info(type(op)).is_terminator


def is_dead(op: Operation) -> bool:
    """Whether nothing uses the op's results and running it changes nothing."""
    if not is_unused(op) or is_observable(get_side_effects(op)):
        return False
    return not op.regions or not any(is_observable(get_side_effects(inner)) for inner in op.walk(reverse=True))
