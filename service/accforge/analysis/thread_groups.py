"""Which threads execute an op of a compute region together (OpenACC 3.3, section 1.2).

Outside the loops that are distributed over a thread dimension, all threads along it run the same code on the same
values. They are the op's thread group. Its first thread, the leader, executes side effects that must occur once.
"""

from dataclasses import dataclass

from xdsl.dialects import scf
from xdsl.ir import Operation

from accforge.analysis.gpu_dims import VECTOR_DIM, WORKER_DIM, get_constant_through_casts
from accforge.analysis.storage import Storage
from accforge.ir.dialects.acc import ComputeRegionOp, ParDim, ReductionCombineRegionOp, get_par_dims
from accforge.ir.walk import find_ops

WARP_SIZE = 32
MAX_THREADS_PER_BLOCK = 1024
THREAD_DIMS = (ParDim.THREAD_Z, ParDim.THREAD_Y, ParDim.THREAD_X)

# On a heap allocation that a thread group executes once and shares.
GROUP_SHARED = "acc.team_shared"
# On a sequential loop whose iterations come from an independent loop.
INDEPENDENT_ITERATIONS = "acc.independent_iterations"


@dataclass(frozen=True)
class ThreadGroup:
    region: ComputeRegionOp
    dims: tuple[ParDim, ...]

    @property
    def is_block(self) -> bool:
        """If False, the group is the vector lanes of one worker, which form one warp."""
        is_vector_routine = is_routine_region(self.region) and WORKER_DIM not in get_thread_dims(self.region)
        return self.dims == get_thread_dims(self.region) and not is_vector_routine

    def exclude_dims(self, dims: tuple[ParDim, ...]) -> ThreadGroup:
        return ThreadGroup(self.region, tuple(dim for dim in self.dims if dim not in dims))

    def include_dims(self, dims: tuple[ParDim, ...]) -> ThreadGroup:
        return ThreadGroup(
            self.region, tuple(dim for dim in get_thread_dims(self.region) if dim in (*self.dims, *dims))
        )


def find_compute_regions(op: Operation) -> list[ComputeRegionOp]:
    return find_ops(op, ComputeRegionOp)


def is_routine_region(region: ComputeRegionOp) -> bool:
    return region.origin.data == "acc.routine"


def get_constant_width(region: ComputeRegionOp, dim: ParDim) -> int | None:
    if is_routine_region(region):
        return None
    if dim not in region.launch_dims:
        return 1
    width = region.get_known_width(dim)
    return None if width is None else get_constant_through_casts(width)


def get_thread_dims(region: ComputeRegionOp) -> tuple[ParDim, ...]:
    """Return the dimensions along which `region` may have several threads."""
    if is_routine_region(region):
        level = max((dim.order for dim in region.launch_dims), default=0)
        return tuple(dim for dim in (WORKER_DIM, VECTOR_DIM) if dim.order <= level)
    return tuple(dim for dim in THREAD_DIMS if get_constant_width(region, dim) != 1)


def get_distributed_dims(op: Operation) -> tuple[ParDim, ...]:
    """The GPU dimensions of a parallel loop, or of the loop or construct that a reduction belongs to."""
    if not isinstance(op, scf.ParallelOp | ReductionCombineRegionOp):
        return ()
    return tuple(dim for dim in get_par_dims(op) or () if dim is not ParDim.SEQUENTIAL)


def get_thread_group(op: Operation) -> ThreadGroup:
    """Return the thread group of `op`.

    A reduction's combiner is nested in its loop, but runs for the group outside it.
    """
    distributed_dims: list[ParDim] = []
    combined_dims: list[ParDim] = []
    parent = op.parent_op()
    while not isinstance(parent, ComputeRegionOp):
        assert parent is not None
        (combined_dims if isinstance(parent, ReductionCombineRegionOp) else distributed_dims).extend(
            get_distributed_dims(parent)
        )
        parent = parent.parent_op()
    return (
        ThreadGroup(parent, get_thread_dims(parent))
        .exclude_dims(tuple(distributed_dims))
        .include_dims(tuple(combined_dims))
    )


def is_per_thread(storage: Storage) -> bool:
    """Whether each thread has its own copy. Holds once `acc-place-private-storage` has run."""
    return storage.allocating_op is not None and GROUP_SHARED not in storage.allocating_op.attributes
