"""How the iterations of an `scf.parallel` map to the blocks and threads of a launch."""

from xdsl.dialects import scf
from xdsl.ir import Operation

from accforge.analysis.thread_groups import (
    get_constant_width,
    get_distributed_dims,
    get_thread_group,
    is_routine_region,
)
from accforge.ir.builder import get_constant_int
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc import ComputeRegionOp, ParDim


def get_induction_variable_dims(loop: scf.ParallelOp) -> tuple[ParDim, ...]:
    dims = get_distributed_dims(loop)
    if len(dims) != len(loop.step):
        counts = f"{len(loop.step)} induction variables for {len(dims)} GPU dimensions"
        raise create_unsupported_error(loop, f"this loop has {counts}; run acc-partition-loops")
    return dims


def needs_stride(loop: scf.ParallelOp, axis: int, region: ComputeRegionOp) -> bool:
    """Whether a block or thread may execute more or fewer than one iteration. An unset width matches the trip count."""
    dim, upper = get_induction_variable_dims(loop)[axis], loop.upperBound[axis]
    if loop.results:
        return True
    if region.get_known_width(dim) is None and not is_routine_region(region):
        return False
    is_width_query = isinstance(upper.owner, gpu.BlockDimOp if dim.is_thread else gpu.GridDimOp) and (
        upper.owner.dimension.data == dim.axis
    )
    matches_width = (
        upper is region.get_width_argument(dim)
        or is_width_query
        or (get_constant_int(upper) or 0) == get_constant_width(region, dim)
    )
    return not (
        matches_width and get_constant_int(loop.lowerBound[axis]) == 0 and get_constant_int(loop.step[axis]) == 1
    )


def maps_one_to_one(op: Operation) -> bool:
    """Whether the op is a loop with exactly one iteration for each block or thread along one dimension."""
    if not isinstance(op, scf.ParallelOp) or not len(get_distributed_dims(op)) == len(op.step) == 1:
        return False
    return not needs_stride(op, 0, get_thread_group(op).region)
