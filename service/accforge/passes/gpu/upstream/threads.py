"""The thread dimensions of a block, and barriers for a block or for one worker."""

from xdsl.dialects import scf
from xdsl.dialects.builtin import i32
from xdsl.ir import Operation

from accforge.analysis.gpu_dims import VECTOR_DIM, WORKER_DIM
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.thread_groups import (
    MAX_THREADS_PER_BLOCK,
    WARP_SIZE,
    ThreadGroup,
    get_constant_width,
    get_distributed_dims,
    get_thread_dims,
    is_routine_region,
)
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects import gpu, nvvm
from accforge.ir.dialects.acc import (
    ComputeRegionOp,
    ParDim,
    ParWidthOp,
    PredicateRegionOp,
    ReductionCombineRegionOp,
    get_par_dims,
)
from accforge.passes.gpu.gpu_primitives import emit_barrier, emit_id, emit_launch_width
from accforge.passes.gpu.upstream.divergence import DivergenceAnalysis
from accforge.passes.gpu.upstream.privatization import (
    ALL_THREAD_DIMS,
    AccumulateOp,
    Dims,
    PrivatizationAnalysis,
    get_enclosing_loop_dims,
)
from accforge.passes.utils.index_math import Index, IndexBuilder, get_static_value

# A block has 16 barriers, and the first is the whole block's.
_WORKER_BARRIERS = 15


class ThreadInfo:
    """Analyses of the threads of a compute region. A thread group is represented by the dimensions that it spans."""

    def __init__(self, region: ComputeRegionOp, access_analysis: MemoryAccessAnalysis) -> None:
        self.region = region
        self.access_analysis = access_analysis
        self.dims: Dims = frozenset(get_thread_dims(region))
        self.privatization = PrivatizationAnalysis(region)
        self.divergence = DivergenceAnalysis(self.privatization, access_analysis)

    def get_convergent_dims(self, op: Operation) -> Dims:
        """Return the dimensions whose threads reach `op` convergently, in the same iteration of the enclosing loops."""
        return self.dims - get_enclosing_loop_dims(op) - self.divergence.get_control_divergence(op)

    def emit_barrier(self, builder: Builder, thread_group: Dims) -> None:
        """Emit a barrier for the block or, if `thread_group` is smaller, for the lanes of one worker."""
        if thread_group == self.dims and thread_group:
            emit_barrier(builder, ThreadGroup(self.region, get_thread_dims(self.region)))
        elif VECTOR_DIM in thread_group and (
            is_routine_region(self.region) or _get_lane_count(self.region) == WARP_SIZE
        ):
            builder.insert(gpu.BarrierOp(gpu.BarrierScope.SUBGROUP))
        elif VECTOR_DIM in thread_group and _get_lane_count(self.region) != 1:
            _emit_worker_barrier(builder)


def _emit_worker_barrier(builder: Builder) -> None:
    math = IndexBuilder(builder)
    lanes, workers = emit_launch_width(builder, VECTOR_DIM), emit_launch_width(builder, WORKER_DIM)
    worker_index = math.add(math.multiply(emit_id(builder, ParDim.THREAD_Z), workers), emit_id(builder, WORKER_DIM))
    barrier_id = builder.cast_integer(math.materialize(math.add(worker_index, 1)), i32)
    builder.insert(nvvm.BarrierOp(barrier_id, builder.cast_integer(lanes, i32), aligned=False))


def _get_lane_count(region: ComputeRegionOp) -> int | None:
    return 1 if region.get_known_width(VECTOR_DIM) is None else get_constant_width(region, VECTOR_DIM)


def align_workers(region: ComputeRegionOp, access_analysis: MemoryAccessAnalysis) -> None:
    """Round each worker up to whole warps if its lanes synchronize. The block size stays about the same."""
    lanes, ops = region.get_known_width(VECTOR_DIM), list(region.region.walk())
    if is_routine_region(region) or lanes is None or _get_lane_count(region) == 1:
        return
    has_multiple_workers = bool(set(get_thread_dims(region)) - {VECTOR_DIM})
    needs_one_warp = any(_needs_one_warp(op, access_analysis, has_multiple_workers=has_multiple_workers) for op in ops)
    if not needs_one_warp and not (has_multiple_workers and any(map(_needs_lane_sync, ops))):
        return
    if not has_multiple_workers and (_get_lane_count(region) or MAX_THREADS_PER_BLOCK) <= WARP_SIZE:
        return
    math = IndexBuilder(Builder.before(region))
    old_sizes = {dim: get_constant_width(region, dim) or region.get_known_width(dim) or 1 for dim in ALL_THREAD_DIMS}
    width = (
        WARP_SIZE
        if needs_one_warp
        else math.multiply(math.divide(math.add(old_sizes[VECTOR_DIM], WARP_SIZE - 1), WARP_SIZE), WARP_SIZE)
    )
    max_workers = (
        MAX_THREADS_PER_BLOCK // WARP_SIZE
        if get_static_value(width) == WARP_SIZE
        else _emit_min_size(math, math.divide(MAX_THREADS_PER_BLOCK, width), _WORKER_BARRIERS)
    )
    workers = math.emit_max(math.divide(math.multiply(old_sizes[VECTOR_DIM], old_sizes[WORKER_DIM]), width), 1)
    workers = _emit_min_size(math, _emit_min_size(math, workers, old_sizes[WORKER_DIM]), max_workers)
    z_size = _emit_min_size(math, old_sizes[ParDim.THREAD_Z], math.divide(max_workers, workers))
    for dim, size in (VECTOR_DIM, width), (WORKER_DIM, workers), (ParDim.THREAD_Z, z_size):
        if region.get_known_width(dim) is not None and (
            get_static_value(size) is None or get_static_value(size) != get_static_value(old_sizes[dim])
        ):
            region.operands[region.launch_dims.index(dim)] = math.builder.emit_value(
                ParWidthOp(dim, math.materialize(size))
            )


def _emit_min_size(math: IndexBuilder, left: Index, right: Index) -> Index:
    """Return the minimum of two sizes, which are at least 1."""
    a, b = get_static_value(left), get_static_value(right)
    if a == 1 or b == 1:
        return 1
    return math.emit_min(left, right) if a is None or b is None else min(a, b)


def _needs_lane_sync(op: Operation) -> bool:
    return isinstance(op, PredicateRegionOp | AccumulateOp) or (
        isinstance(op, scf.ParallelOp) and VECTOR_DIM in get_distributed_dims(op)
    )


def _needs_one_warp(op: Operation, access_analysis: MemoryAccessAnalysis, *, has_multiple_workers: bool) -> bool:
    """Whether `op` assumes one warp per worker, as a routine call and a reduction across one worker's lanes do."""
    if isinstance(op, AccumulateOp | ReductionCombineRegionOp):
        dims = get_par_dims(op) or ()
        return (
            has_multiple_workers
            and VECTOR_DIM in dims
            and bool((get_enclosing_loop_dims(op) & ALL_THREAD_DIMS).difference(dims))
        )
    return access_analysis.callees.get_parallel_level(op) is not ParDim.SEQUENTIAL


def require_convergence(thread_info: ThreadInfo, op: Operation, thread_group: Dims) -> None:
    if thread_group & thread_info.divergence.get_control_divergence(op):
        raise create_unsupported_error(
            op, f"not yet implemented: '{op.name}' in control flow that may diverge among its threads"
        )
