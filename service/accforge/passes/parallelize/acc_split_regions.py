"""Give each parallel loop nest of a construct a launch of its own (OpenACC 3.3, section 2.5.3).

    acc.kernels {                       acc.kernels { memref.store %zero, %s[] }
      memref.store %zero, %s[]          acc.kernels { acc.loop { ... write %b } }
      acc.loop { ... write %b }   =>    acc.kernels { acc.loop { ... read %b } }
      acc.loop { ... read %b }
    }

Gangs cannot synchronize, so only the end of a launch orders one nest after another. The same is done to a
`parallel` construct that never mentions gangs. Values and temporaries pass from one launch to the next in device
memory; parts that share private data stay together. A sequential loop around nests moves to the host.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from xdsl.dialects import acc, cf
from xdsl.dialects.acc import DeviceType
from xdsl.ir import Operation, SSAValue

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.gpu_dims import has_one_thread
from accforge.analysis.loop_tree import find_device_scopes, has_explicit_gangs, is_independent
from accforge.analysis.memory_access import MemoryAccess, MemoryAccessAnalysis
from accforge.analysis.storage import is_number, may_alias_indirectly, may_overlap
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, PrivatizingOp
from accforge.ir.interfaces import memory
from accforge.ir.op_utils import iter_child_ops
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.parallelize.host_loops import is_time_loop, move_loop_to_host
from accforge.passes.parallelize.host_transfer import (
    allocate_variable,
    clone_construct_with_ops,
    compute_backward_slice,
    create_on_device,
    materialize_operands_on_host,
)
from accforge.passes.utils.recipes import get_privatizing_operands
from accforge.passes.utils.region_utils import erase_op, move_ops


@dataclass(frozen=True)
class SplitRegions(Pass):
    """Split a compute construct so that each of its parallel loop nests can use all gangs."""

    name = "acc-split-regions"

    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")

    def run(self, op: Operation, report: PassReport) -> None:
        access_analysis = MemoryAccessAnalysis(CalleeResolver(self.device_type))
        for construct in find_device_scopes(op):
            if not isinstance(construct, ComputeConstruct) or len(construct.region.blocks) != 1:
                continue
            if has_one_thread(construct, self.device_type) or has_explicit_gangs(
                construct, access_analysis.callees, self.device_type
            ):
                continue
            self._split_construct(construct, construct, access_analysis, report)

    def _split_construct(
        self,
        construct: ComputeConstruct,
        outermost_op: Operation,
        access_analysis: MemoryAccessAnalysis,
        report: PassReport,
    ) -> None:
        """`outermost_op` is the outermost host loop that was created around `construct`, or else `construct` itself."""
        if not any(_is_loop_nest(op, self.device_type) for op in iter_child_ops(construct)):
            return
        body = _ConstructBody(construct, access_analysis, self.device_type)
        if has_saved := body.save_overwritten_values():
            body = _ConstructBody(construct, access_analysis, self.device_type)
        body.share_temporaries(outermost_op, always=has_saved)
        partitions, new_constructs = (
            _ConstructBody(construct, access_analysis, self.device_type).compute_partitions(),
            [construct],
        )
        if len(partitions) > 1:
            report.emit_remark(construct, f"This construct becomes {len(partitions)} launches")
            new_constructs = _replace_with_partitions(construct, partitions)
        for new_construct in new_constructs:
            loop = _ConstructBody(new_construct, access_analysis, self.device_type).find_single_time_loop()
            if loop is not None and (host_loop := move_loop_to_host(loop, new_construct, access_analysis)) is not None:
                report.emit_remark(host_loop, "Loop runs on the host, with a launch for each nest in it")
                self._split_construct(
                    new_construct, host_loop if outermost_op is construct else outermost_op, access_analysis, report
                )


def _is_loop_nest(op: Operation, device_type: DeviceType) -> bool:
    return is_independent(op, device_type) or is_time_loop(op, device_type)


class _ConstructBody:
    """The top-level ops of a construct.

    An op with side effects is in one partition; others are cloned to their users.
    """

    def __init__(
        self, construct: ComputeConstruct, access_analysis: MemoryAccessAnalysis, device_type: DeviceType
    ) -> None:
        self.construct = construct
        self.access_analysis = access_analysis
        *self.ops, _ = construct.region.block.ops
        self.op_indices = {op: index for index, op in enumerate(self.ops)}
        self.accesses = {op: access_analysis.get_all_accesses(op) for op in self.ops}
        self.nests = [op for op in self.ops if _is_loop_nest(op, device_type)]
        self.time_loops = {op for op in self.nests if not is_independent(op, device_type)}
        self.writes = {op: [access for access in self.accesses[op] if access.is_write] for op in self.ops}
        self.dependencies: dict[Operation, set[Operation]] = {}
        assertions: list[Operation] = []
        for op in self.ops:
            if isinstance(op, cf.AssertOp) and op is not self.ops[-1]:
                assertions.append(op)  # An assertion shares the launch of the next op with side effects.
            elif not op.results or self.writes[op] or (assertions and op is self.ops[-1]):
                self.dependencies[op], assertions = (
                    compute_backward_slice([op, *assertions], construct.region.block),
                    [],
                )
        self.effectful_ops = list(self.dependencies)

    def save_overwritten_values(self) -> bool:
        """Spill each value that a later launch could not recompute to a temporary. Return whether any was spilled."""
        has_saved = False
        last_use = {op: effectful_op for effectful_op, dependencies in self.dependencies.items() for op in dependencies}
        for op, user in sorted(last_use.items(), key=lambda pair: self.op_indices[pair[0]]):
            nests = [
                nest for nest in self.nests if self.op_indices[op] <= self.op_indices[nest] <= self.op_indices[user]
            ]
            if op is user or not nests or not all(map(is_number, op.results)):
                continue
            if self.writes[op] or self._is_overwritten(op, user):
                for result in op.results:
                    _spill_to_memory(op, result)
                    has_saved = True
        return has_saved

    def _is_overwritten(self, op: Operation, user: Operation) -> bool:
        """Whether what `op` read may have changed by the time that `user` ends."""
        return any(
            (may_overlap if effectful_op is not user or effectful_op in self.time_loops else may_alias_indirectly)(
                access.storage, write.storage
            )
            for access in self.accesses[op]
            for effectful_op in self.ops[self.op_indices[op] + 1 : self.op_indices[user] + 1]
            for write in self.writes[effectful_op]
        )

    def share_temporaries(self, outermost_op: Operation, *, always: bool) -> None:
        """Hoist the allocations that more than one launch would use to the host."""
        for op in self.ops:
            if not memory.get_allocation(op) or self.accesses[op]:
                continue
            users = [
                other
                for other in self.ops
                if any(access.storage.allocating_op is op for access in self.accesses[other])
            ]
            is_written = any(write.storage.allocating_op is op for nest in self.nests for write in self.writes[nest])
            is_used_once = len(users) < 2 and self.time_loops.isdisjoint(users)
            if not is_used_once and (always or is_written or self.time_loops or len(self.nests) > 1):
                self._share_allocation(op, outermost_op)

    def _share_allocation(self, allocation: Operation, outermost_op: Operation) -> None:
        storage, construct = allocation.results[0], self.construct
        frees = [
            use.operation
            for use in storage.uses
            if (effects := memory.get_memory_effects(use.operation)) and effects.frees
        ]
        on_heap = memory.get_allocation(allocation) == memory.Allocation(on_heap=True)
        if len(frees) != on_heap or any(free not in self.op_indices for free in frees):
            return
        if (
            sizes := materialize_operands_on_host(allocation, allocation.operands, construct, self.access_analysis)
        ) is None:
            return
        enclosing_op = construct if sizes else outermost_op
        allocation.set_operands(sizes)
        move_ops([allocation], Builder.before(enclosing_op))
        move_ops(frees, Builder.after(enclosing_op))
        uses = [use for use in storage.uses if use.operation not in frees]
        device_address = create_on_device(storage, construct, enclosing_op, copy_out=False)
        for use in uses:
            use.operation.operands[use.index] = device_address

    def find_single_time_loop(self) -> Operation | None:
        """Return the only op with side effects, if it is a time loop whose dependencies can be recomputed in every
        iteration.
        """
        if len(self.effectful_ops) != 1 or (loop := self.effectful_ops[0]) not in self.time_loops:
            return None
        is_repeatable = not any(self._is_overwritten(op, loop) for op in self.dependencies[loop])
        has_state = get_privatizing_operands(self.construct) or any(map(memory.get_allocation, self.dependencies[loop]))
        return loop if is_repeatable and not has_state else None

    def compute_partitions(self) -> list[list[Operation]]:
        """Return the ops of each launch, in order."""
        nests = set(self.nests)
        split_indices = {
            self.op_indices[op] for previous, op in pairwise(self.effectful_ops) if previous in nests or op in nests
        }
        if not split_indices:
            return [self.ops]
        for first, last in self._iter_unsplittable_ranges():
            split_indices.difference_update(range(first + 1, last + 1))
        partitions: list[set[Operation]] = [set()]
        for effectful_op in self.effectful_ops:
            if self.op_indices[effectful_op] in split_indices:
                partitions.append(set())
            partitions[-1] |= self.dependencies[effectful_op]
        return [sorted(partition, key=self.op_indices.__getitem__) for partition in partitions]

    def _iter_unsplittable_ranges(self) -> Iterator[tuple[int, int]]:
        """Yield the index ranges of ops that must run in one launch."""
        for effectful_op, dependencies in self.dependencies.items():
            last = self.op_indices[effectful_op]
            for earlier in self.effectful_ops:
                if (first := self.op_indices[earlier]) >= last:
                    break
                if earlier in dependencies or any(
                    self._needs_same_launch(op, first, self.writes[earlier]) for op in dependencies
                ):
                    yield first, last
                    break

    def _needs_same_launch(self, op: Operation, writer_index: int, writes: list[MemoryAccess]) -> bool:
        """Whether `op` would give another result in a later launch, by reading overwritten or new storage."""
        for access in self.accesses[op]:
            for write in writes:
                if self.op_indices[op] < writer_index and may_overlap(access.storage, write.storage):
                    return True
                if access.storage.root == write.storage.root and access.storage.is_allocated_in(self.construct):
                    return True
        return False


def _spill_to_memory(op: Operation, value: SSAValue) -> None:
    builder, uses = Builder.after(op), list(value.uses)
    variable, model = allocate_variable(builder, value.type)
    model.emit_store(builder, value, variable)
    saved = model.emit_load(builder, variable)
    for use in uses:
        use.operation.operands[use.index] = saved


def _replace_with_partitions(construct: ComputeConstruct, partitions: list[list[Operation]]) -> list[ComputeConstruct]:
    clauses = list(dict.fromkeys(private.owner for private in get_privatizing_operands(construct)))
    new_constructs = [clone_construct_with_ops(construct, partition, {}) for partition in partitions]
    for new_construct, partition in zip(new_constructs, partitions, strict=True):
        new_construct.location = next(
            (op for op in reversed(partition) if isinstance(op, acc.LoopOp)), partition[-1]
        ).location
    erase_op(construct)
    for clause in clauses:
        if isinstance(clause, PrivatizingOp) and clause.acc_var.first_use is None:
            erase_op(clause)
    return new_constructs
