"""The `acc.loop` ops of device code, as a tree under each compute construct and device routine."""

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType, LoopParMode
from xdsl.ir import Operation

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.gpu_dims import (
    GANG_DIMS,
    VECTOR_DIM,
    WORKER_DIM,
    get_constant_through_casts,
    get_gang_dim,
    get_launch_sizes,
)
from accforge.ir.dialects.acc import ParDim
from accforge.ir.dialects.acc.loops import get_inclusive_upper_bounds, get_loop_levels, get_loop_mode
from accforge.ir.dialects.acc.op_groups import OffloadRegion
from accforge.ir.op_utils import get_nested_ops, iter_child_ops
from accforge.ir.walk import filter_ops


def find_device_scopes(op: Operation) -> list[OffloadRegion]:
    """The outermost compute constructs and compute regions under `op`."""
    if isinstance(op, OffloadRegion):
        return [op]
    return [scope for child in iter_child_ops(op) if child.regions for scope in find_device_scopes(child)]


def find_nested_loops(op: Operation) -> list[acc.LoopOp]:
    """Return the loops nested in `op` at any depth, outer loops first."""
    return filter_ops(get_nested_ops(op), acc.LoopOp)


def find_child_loops(op: Operation) -> list[acc.LoopOp]:
    """Return the loops nested in `op` with no other loop in between."""
    region_ops = (child for child in iter_child_ops(op) if child.regions)
    return [
        loop for child in region_ops for loop in ([child] if isinstance(child, acc.LoopOp) else find_child_loops(child))
    ]


def is_independent(op: Operation, device_type: DeviceType) -> bool:
    return isinstance(op, acc.LoopOp) and get_loop_mode(op, device_type) is LoopParMode.INDEPENDENT


def get_constant_trip_count(loop: acc.LoopOp) -> int | None:
    """The number of iterations, if all bounds and steps are constants."""
    trip_count = 1
    for *bounds, is_inclusive in zip(
        loop.lowerbound, loop.upperbound, loop.step, get_inclusive_upper_bounds(loop), strict=True
    ):
        lower, upper, step = map(get_constant_through_casts, bounds)
        if lower is None or upper is None or not step:
            return None
        trip_count *= max((upper - lower) // step + 1 if is_inclusive else -((lower - upper) // step), 0)
    return trip_count


def get_explicit_dims(op: Operation, callees: CalleeResolver, device_type: DeviceType) -> list[ParDim]:
    """The dimensions that an independent loop's clauses or a called routine ask for, outermost first."""
    if not isinstance(op, acc.LoopOp):
        return [] if (level := callees.get_parallel_level(op)) is ParDim.SEQUENTIAL else [level]
    if not is_independent(op, device_type):
        return []
    levels = get_loop_levels(op, device_type)
    gang = [get_gang_dim(op, levels.gang_dim)] if levels.gang else []
    return gang + [WORKER_DIM] * levels.worker + [VECTOR_DIM] * levels.vector


def collect_nested_dims(op: Operation, callees: CalleeResolver, device_type: DeviceType) -> list[ParDim]:
    return [dim for nested in get_nested_ops(op) for dim in get_explicit_dims(nested, callees, device_type)]


def has_explicit_gangs(scope: OffloadRegion, callees: CalleeResolver, device_type: DeviceType) -> bool:
    """Whether the program requests several gangs, which run the code outside gang loops redundantly.

    If not, it must produce the same result as with one gang.
    """
    if not isinstance(scope, acc.ParallelOp):
        return False
    requested_dims = (*get_launch_sizes(scope, device_type), *collect_nested_dims(scope, callees, device_type))
    return any(dim in GANG_DIMS for dim in requested_dims)
