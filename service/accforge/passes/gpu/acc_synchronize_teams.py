"""Implement the worker-single and vector-single execution modes (OpenACC 3.3, section 1.2).

    memref.store %v, %a[%i]                   scf.if (thread_id x == 0) { memref.store %v, %a[%i] }
    scf.parallel (%j) ... {            =>     gpu.barrier
      memref.load %a[%i]                      scf.parallel (%j) ... {
    } {acc.par_dims = [thread_x]}               memref.load %a[%i]

All threads of a gang or worker follow the same control flow and compute the same values. Only the leader writes
memory that others can see. A barrier separates any two accesses by different threads of which one may be a write.
"""

from dataclasses import dataclass, replace
from enum import Flag, auto

from xdsl.dialects.acc import DeviceType
from xdsl.ir import Block, BlockArgument, Operation

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.liveness import is_branch
from accforge.analysis.loop_mapping import maps_one_to_one
from accforge.analysis.memory_access import MemoryAccess, MemoryAccessAnalysis
from accforge.analysis.storage import UNKNOWN_STORAGE, Storage, find_storage, is_unidentified, may_overlap
from accforge.analysis.thread_groups import (
    GROUP_SHARED,
    INDEPENDENT_ITERATIONS,
    ThreadGroup,
    find_compute_regions,
    get_distributed_dims,
    get_thread_dims,
    is_per_thread,
    is_routine_region,
)
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc import ParDim, PredicateRegionOp, ReductionCombineRegionOp
from accforge.ir.dialects.acc.op_groups import AtomicOp
from accforge.ir.dialects.gpu import AllReduceOp, BarrierOp, ShuffleOp, SubgroupReduceOp
from accforge.passes.gpu.gpu_primitives import emit_barrier, predicate_on_leader
from accforge.passes.gpu.reductions import has_reduction_barrier
from accforge.passes.manager.base import Pass, PassReport, define_option

# Every thread of the group must execute these ops, which do their own synchronization.
_CollectiveOp = ReductionCombineRegionOp | PredicateRegionOp | BarrierOp | ShuffleOp | AllReduceOp | SubgroupReduceOp


class _MemoryScope(Flag):
    GLOBAL = auto()  # the kernel's arguments and the globals
    THREAD_GROUP = auto()  # private variables that a thread group shares
    ANY = GLOBAL | THREAD_GROUP


@dataclass(frozen=True)
class _Access:
    scope: _MemoryScope
    is_write: bool
    by_leader: bool = False
    storage: Storage = UNKNOWN_STORAGE

    def may_race_with(self, other: _Access) -> bool:
        is_same_thread = self.by_leader and other.by_leader
        if is_same_thread or not (self.scope & other.scope) or not (self.is_write or other.is_write):
            return False
        return may_overlap(self.storage, other.storage)


# The accesses since the last barrier.
_PendingAccesses = frozenset[_Access]
# Accesses are compared pair by pair, so beyond this count their storage is treated as unknown.
_MAX_TRACKED_ACCESSES = 32


def _limit_accesses(accesses: _PendingAccesses) -> _PendingAccesses:
    if len(accesses) <= _MAX_TRACKED_ACCESSES:
        return accesses
    return frozenset(replace(access, storage=UNKNOWN_STORAGE) for access in accesses)


@dataclass(frozen=True)
class SynchronizeTeams(Pass):
    """Let one thread do the writes outside thread-level loops, and add the barriers that this needs."""

    name = "acc-synchronize-teams"

    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")

    def run(self, op: Operation, report: PassReport) -> None:
        access_analysis = MemoryAccessAnalysis(CalleeResolver(self.device_type))
        for region in find_compute_regions(op):
            if thread_group := ThreadGroup(region, get_thread_dims(region)) if get_thread_dims(region) else None:
                synchronizer = _Synchronizer(thread_group, access_analysis)
                # A routine's shared variables may still be in use from its previous call.
                loop_carried = (
                    _filter_group_accesses(synchronizer.collect_accesses(region))
                    if is_routine_region(region)
                    else frozenset()
                )
                synchronizer.synchronize_block(region.body, loop_carried)
            for nested in region.walk():
                nested.attributes.pop(GROUP_SHARED, None)
                nested.attributes.pop(INDEPENDENT_ITERATIONS, None)


def _filter_group_accesses(accesses: _PendingAccesses) -> _PendingAccesses:
    return frozenset(
        _Access(_MemoryScope.THREAD_GROUP, access.is_write)
        for access in accesses
        if access.scope & _MemoryScope.THREAD_GROUP
    )


class _Synchronizer:
    def __init__(self, thread_group: ThreadGroup, access_analysis: MemoryAccessAnalysis) -> None:
        self.thread_group = thread_group
        self.access_analysis = access_analysis

    def synchronize_block(self, block: Block, pending: _PendingAccesses) -> _PendingAccesses:
        for op in list(block.ops):
            pending = self._synchronize_op(op, pending)
        return pending

    def collect_accesses(self, op: Operation, *, by_leader: bool = False) -> _PendingAccesses:
        visible = (access for access in self.access_analysis.get_all_accesses(op) if not is_per_thread(access.storage))
        return _limit_accesses(frozenset(self._classify_access(access, by_leader) for access in visible))

    def _classify_access(self, access: MemoryAccess, by_leader: bool) -> _Access:
        scope = self._get_memory_scope(access.storage)
        # The workers' parts of one shared array, and a routine's arguments, are assumed to alias.
        if scope is not _MemoryScope.GLOBAL or access.address is None:
            return _Access(scope, access.is_write, by_leader)
        return _Access(scope, access.is_write, by_leader, find_storage(access.address, on_host=True))

    def _synchronize_op(self, op: Operation, pending: _PendingAccesses) -> _PendingAccesses:
        if isinstance(op, BarrierOp):
            return pending
        if (
            op_thread_dims := tuple(dim for dim in get_distributed_dims(op) if dim.is_thread)
            if not isinstance(op, _CollectiveOp)
            else ()
        ):
            pending = self._insert_barrier_if_needed(op, self.collect_accesses(op), pending)
            if (inner_group := self.thread_group.exclude_dims(op_thread_dims)).dims:
                _Synchronizer(inner_group, self.access_analysis).synchronize_block(op.regions[0].block, frozenset())
            remaining = self._find_accesses_after_reduction(op)
            return pending if remaining is None else remaining
        if (level := self.access_analysis.callees.get_parallel_level(op)) is not ParDim.SEQUENTIAL:
            return self._predicate_on_leader(
                op, tuple(dim for dim in self.thread_group.dims if dim.order > level.order), pending
            )
        accesses = self.collect_accesses(op)
        is_collective = any(map(self._needs_all_threads, op.walk()))
        if isinstance(op, _CollectiveOp) or not (is_collective or any(access.is_write for access in accesses)):
            return self._insert_barrier_if_needed(op, accesses, pending)
        if not op.regions or isinstance(op, AtomicOp) or not (is_collective or self._needs_redundant_execution(op)):
            return self._predicate_on_leader(op, self.thread_group.dims, pending)
        return self._synchronize_regions(op, accesses, pending)

    def _synchronize_regions(
        self, op: Operation, accesses: _PendingAccesses, pending: _PendingAccesses
    ) -> _PendingAccesses:
        blocks = [block for region in op.regions for block in region.blocks]
        if get_distributed_dims(op):
            return self.synchronize_block(blocks[0], pending)
        if is_branch(op) and all(len(region.blocks) <= 1 for region in op.regions):
            return pending.union(*(self.synchronize_block(block, pending) for block in blocks))
        pending = self._insert_barrier_if_needed(op, accesses, pending)
        # Independent iterations conflict only through the private storage that they reuse.
        loop_carried = _filter_group_accesses(accesses) if INDEPENDENT_ITERATIONS in op.attributes else accesses
        for block in blocks:
            self.synchronize_block(block, loop_carried)
        return pending

    def _predicate_on_leader(
        self, op: Operation, dims: tuple[ParDim, ...], pending: _PendingAccesses
    ) -> _PendingAccesses:
        pending = self._insert_barrier_if_needed(
            op, self.collect_accesses(op, by_leader=dims == self.thread_group.dims), pending
        )
        return frozenset() if dims and predicate_on_leader([op], self.thread_group, dims) else pending

    def _insert_barrier_if_needed(
        self, op: Operation, accesses: _PendingAccesses, pending: _PendingAccesses
    ) -> _PendingAccesses:
        if any(new.may_race_with(old) for new in accesses for old in pending):
            emit_barrier(Builder.before(op), self.thread_group)
            return accesses
        return _limit_accesses(pending | accesses)

    def _find_accesses_after_reduction(self, loop: Operation) -> _PendingAccesses | None:
        """Return the accesses of the thread-level `loop` from its reduction's barrier onward, or None if it may have no
        barrier.
        """
        if not maps_one_to_one(loop):
            return None
        ops = list(loop.regions[0].block.ops)[:-1]
        for index, op in reversed(list(enumerate(ops))):
            if isinstance(op, ReductionCombineRegionOp) and has_reduction_barrier(op, self.thread_group):
                return frozenset[_Access]().union(*map(self.collect_accesses, ops[index:]))
        return self._find_accesses_after_reduction(ops[-1]) if ops else None

    def _needs_all_threads(self, op: Operation) -> bool:
        if isinstance(op, _CollectiveOp) or GROUP_SHARED in op.attributes:
            return True
        return (
            any(dim.is_thread for dim in get_distributed_dims(op))
            or self.access_analysis.callees.get_parallel_level(op) is not ParDim.SEQUENTIAL
        )

    def _needs_redundant_execution(self, op: Operation) -> bool:
        """Whether the other threads need what `op` computes, in its results or in their per-thread variables."""
        writes = (access.storage for access in self.access_analysis.get_all_accesses(op) if access.is_write)
        is_used = any(result.first_use for result in op.results)
        return is_used or any(is_per_thread(storage) and not storage.is_allocated_in(op) for storage in writes)

    def _get_memory_scope(self, storage: Storage) -> _MemoryScope:
        root, region = storage.root, self.thread_group.region
        if isinstance(root, str) or (
            isinstance(root, BlockArgument) and root.block is region.body and not is_routine_region(region)
        ):
            return _MemoryScope.GLOBAL
        return (
            _MemoryScope.ANY
            if storage.indirections or root is None or is_unidentified(storage) or isinstance(root, BlockArgument)
            else _MemoryScope.THREAD_GROUP
        )
