"""Put a barrier after each op whose memory other threads use next.

A write outside predicate regions and thread loops is one that the input lets every thread make. It gets no barrier
against other code of that kind.
"""

from dataclasses import dataclass

from xdsl.dialects import scf
from xdsl.ir import Block, Operation, SSAValue

from accforge.analysis.liveness import is_branch
from accforge.analysis.loop_mapping import needs_stride
from accforge.analysis.storage import UNKNOWN_STORAGE, Storage, find_storage, is_unidentified, may_overlap
from accforge.analysis.thread_groups import get_distributed_dims, is_routine_region
from accforge.ir.builder import Builder
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc import ParDim, PredicateRegionOp
from accforge.passes.gpu.upstream.predicates import PredicateLowering
from accforge.passes.gpu.upstream.privatization import Dims, find_root_values, iter_ancestors_in_region


@dataclass(frozen=True)
class _Access:
    # A private variable, or memory from outside the region.
    location: SSAValue | Storage
    is_write: bool
    # Whether the access differs between the threads of the group.
    is_divergent: bool

    def may_race_with(self, other: _Access) -> bool:
        if not (self.is_write or other.is_write) or not (self.is_divergent or other.is_divergent):
            return False
        if isinstance(self.location, Storage) and isinstance(other.location, Storage):
            return may_overlap(self.location, other.location)
        return self.location is other.location or UNKNOWN_STORAGE in (self.location, other.location)


_Accesses = frozenset[_Access]


class BarrierInserter:
    def __init__(self, predicates: PredicateLowering) -> None:
        self.predicates = predicates
        self.thread_info = predicates.thread_info

    def insert_barriers(self) -> None:
        region, thread_group = self.thread_info.region, self.thread_info.dims
        # The next call of a routine uses the same private storage.
        next_call_accesses = self._collect_accesses(region, thread_group) if is_routine_region(region) else ()
        self._visit_block(
            region.body,
            thread_group,
            frozenset(entry for entry in next_call_accesses if isinstance(entry.location, SSAValue)),
        )

    def _visit_block(self, block: Block, thread_group: Dims, later_accesses: _Accesses) -> _Accesses:
        """Visit `block` backwards. `later_accesses` are the accesses of `thread_group` before its next barrier."""
        for op in reversed(list(block.ops)) if thread_group else ():
            later_accesses = self._visit_op(op, thread_group, later_accesses)
        return later_accesses

    def _visit_op(self, op: Operation, thread_group: Dims, later_accesses: _Accesses) -> _Accesses:
        if isinstance(op, gpu.BarrierOp) and op.scope == gpu.BarrierScope.WORKGROUP:
            return frozenset()
        accesses = self._collect_accesses(op, thread_group)
        if isinstance(op, PredicateRegionOp):
            has_trailing_barrier = self.predicates.get_barrier_dims(op) == thread_group
            return (
                accesses
                if has_trailing_barrier
                else self._insert_barrier_on_conflict(op, thread_group, accesses, later_accesses)
            )
        blocks = [block for region in op.regions for block in region.blocks if block.first_op]
        inner_group = (
            self.thread_info.get_convergent_dims(blocks[0].first_op) if blocks and blocks[0].first_op else thread_group
        )
        runs_once = self._is_executed_once(op)
        if blocks and inner_group == thread_group and runs_once:
            return later_accesses.union(*(self._visit_block(block, thread_group, later_accesses) for block in blocks))
        later_accesses = self._insert_barrier_on_conflict(op, thread_group, accesses, later_accesses)
        for block in blocks:
            self._visit_block(block, inner_group, frozenset() if runs_once else self._collect_accesses(op, inner_group))
        return later_accesses

    def _insert_barrier_on_conflict(
        self, op: Operation, thread_group: Dims, accesses: _Accesses, later_accesses: _Accesses
    ) -> _Accesses:
        if any(entry.may_race_with(later) for entry in accesses for later in later_accesses):
            self.thread_info.emit_barrier(Builder.after(op), thread_group)
            return accesses
        return later_accesses | accesses

    def _is_executed_once(self, op: Operation) -> bool:
        if isinstance(op, scf.ParallelOp) and (dims := get_distributed_dims(op)):
            return not any(needs_stride(op, axis, self.thread_info.region) for axis in range(len(dims)))
        return is_branch(op) and all(len(region.blocks) <= 1 for region in op.regions)

    def _collect_accesses(self, op: Operation, thread_group: Dims) -> _Accesses:
        privatization, accesses = self.thread_info.privatization, set[_Access]()
        for access in self.thread_info.access_analysis.get_all_accesses(op):
            is_divergent = self._is_divergent(access.op, thread_group)
            if access.address is None:
                accesses.add(_Access(access.storage, access.is_write, is_divergent))
            elif not thread_group <= privatization.get_private_dims(access.address):
                accesses.update(
                    _Access(self._get_memory_location(root), access.is_write, is_divergent)
                    for root in find_root_values(access.address)
                )
        return frozenset(accesses)

    def _get_memory_location(self, root: SSAValue) -> SSAValue | Storage:
        if self.thread_info.privatization.is_private(root):
            return self.thread_info.privatization.get_variable(root)
        storage = find_storage(root)
        return UNKNOWN_STORAGE if storage.indirections or is_unidentified(storage) else storage

    def _is_divergent(self, op: Operation, thread_group: Dims) -> bool:
        return (
            not thread_group <= self.thread_info.get_convergent_dims(op)
            or self.thread_info.access_analysis.callees.get_parallel_level(op) is not ParDim.SEQUENTIAL
            or any(isinstance(outer, PredicateRegionOp) for outer in iter_ancestors_in_region(op))
        )
