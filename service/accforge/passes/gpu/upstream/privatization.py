"""Which threads of a block have a private copy of the memory that a compute region uses."""

from collections import defaultdict
from collections.abc import Iterator

from xdsl.dialects import arith, memref, scf
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from accforge.analysis.gpu_dims import VECTOR_DIM, WORKER_DIM
from accforge.analysis.storage import find_storage
from accforge.analysis.thread_groups import THREAD_DIMS, get_distributed_dims, get_thread_dims, is_routine_region
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.acc import (
    ComputeRegionOp,
    GpuSharedMemoryOp,
    ParDim,
    PrivateLocalOp,
    PrivatizeOp,
    ReductionAccumulateArrayOp,
    ReductionAccumulateOp,
    get_par_dims,
)
from accforge.ir.dialects.acc.attributes import ACTIVE_PAR_DIMS, ActiveParDimsAttr
from accforge.ir.interfaces import memory
from accforge.ir.walk import walk_ops

Dims = frozenset[ParDim]
AccumulateOp = ReductionAccumulateOp | ReductionAccumulateArrayOp

ALL_THREAD_DIMS: Dims = frozenset(THREAD_DIMS)


def iter_ancestors_in_region(op: Operation) -> Iterator[Operation]:
    """The ops around `op` inside its compute region, from the inside out."""
    while (parent := op.parent_op()) is not None and not isinstance(parent, ComputeRegionOp):
        yield (op := parent)


def get_enclosing_loop_dims(op: Operation) -> Dims:
    return frozenset(
        dim
        for loop in iter_ancestors_in_region(op)
        if isinstance(loop, scf.ParallelOp)
        for dim in get_distributed_dims(loop)
    )


def get_active_dims(op: Operation) -> Dims | None:
    attribute = op.attributes.get(ACTIVE_PAR_DIMS)
    return frozenset(attribute.data) if isinstance(attribute, ActiveParDimsAttr) else None


def find_root_values(address: SSAValue) -> list[SSAValue]:
    """Return the root values of the memory that `address` points into. A select yields several."""
    roots: dict[SSAValue, None] = {}
    worklist, selects = [address], set[SSAValue]()
    while worklist:
        storage = find_storage(value := worklist.pop())
        root = storage.root
        if storage.indirections or not isinstance(root, SSAValue):
            roots[value] = None
        elif not isinstance(root.owner, arith.SelectOp):
            roots[root] = None
        elif root not in selects:
            selects.add(root)
            worklist += (root.owner.rhs, root.owner.lhs)
    return list(roots)


class PrivatizationAnalysis:
    def __init__(self, region: ComputeRegionOp) -> None:
        self.region = region
        self._reduction_dims: defaultdict[SSAValue, Dims] = defaultdict(frozenset)
        # A reduction's heap array is allocated once for the thread group that accumulates into it.
        self.group_allocations: dict[memref.AllocOp, None] = {}
        for op in walk_ops(region):
            if isinstance(op, AccumulateOp):
                self._reduction_dims[self.get_variable(op.memref)] |= frozenset(op.par_dims.data)
                if isinstance(defining_op := find_root_values(op.memref)[0].owner, memref.AllocOp):
                    self.group_allocations[defining_op] = None

    def get_variable(self, address: SSAValue) -> SSAValue:
        """A value that is the same for all addresses into one variable."""
        root = find_root_values(address)[0]
        return root.owner.privatized if isinstance(root.owner, PrivateLocalOp) else root

    def get_reduction_dims(self, address: SSAValue) -> Dims:
        """The dimensions that the variable is reduced across."""
        return self._reduction_dims[self.get_variable(address)]

    def get_private_dims(self, address: SSAValue) -> Dims:
        """Return the thread dimensions along which `address` refers to distinct memory."""
        return ALL_THREAD_DIMS.intersection(
            *(self._get_root_private_dims(root) or () for root in find_root_values(address))
        )

    def is_private(self, address: SSAValue) -> bool:
        """Whether no other block can reach the memory."""
        return all(self._get_root_private_dims(root) is not None for root in find_root_values(address))

    def get_privatize_op(self, local: PrivateLocalOp) -> PrivatizeOp:
        handle = local.privatized
        if isinstance(handle, BlockArgument) and handle.block is self.region.body:
            handle = self.region.get_operand(handle)
        if not isinstance(handle.owner, PrivatizeOp):
            raise create_unsupported_error(
                local, "not yet implemented: private storage that does not come from 'acc.privatize'"
            )
        return handle.owner

    def _get_root_private_dims(self, root: SSAValue) -> Dims | None:
        if not isinstance(root, OpResult):
            return None
        op = root.op
        if isinstance(op, PrivateLocalOp):
            return _round_to_sharing_level(op, self._get_declared_dims(op))
        if isinstance(op, GpuSharedMemoryOp):
            return frozenset({WORKER_DIM} if op.num_copies.value.data > 1 else ())
        if op in self.group_allocations:
            return _round_to_sharing_level(op, get_enclosing_loop_dims(op))
        return ALL_THREAD_DIMS if memory.get_allocation(op) else None

    def _get_declared_dims(self, local: PrivateLocalOp) -> Dims:
        if is_routine_region(self.region) and not get_thread_dims(self.region):
            return ALL_THREAD_DIMS
        privatize = self.get_privatize_op(local)
        for active in get_active_dims(local), get_active_dims(privatize):
            if active is not None:
                return active
        return get_enclosing_loop_dims(local).union(get_par_dims(local) or get_par_dims(privatize) or ())


def _round_to_sharing_level(op: Operation, dims: Dims) -> Dims:
    """Round `dims` to a supported level: memory is private to a block, a worker or a thread."""
    if ParDim.THREAD_Z in dims and VECTOR_DIM not in dims:
        raise create_unsupported_error(op, "not yet implemented: a private copy for each position along thread_z")
    return ALL_THREAD_DIMS if VECTOR_DIM in dims else dims & {WORKER_DIM}
