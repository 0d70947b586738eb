"""Compute each value once.

    %a = arith.addi %x, %y : i32
    %b = arith.addi %y, %x : i32
    use(%a, %b)

becomes

    %a = arith.addi %x, %y : i32
    use(%a, %a)

An op without effects is replaced by an equal one that dominates it, unless an op that is isolated from above lies
between them. One that only reads is replaced by an equal one in its own block, if nothing between them writes what
it reads: memory, or the state of the OpenACC runtime. Ops that were unused and without effects are erased.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field

from xdsl.ir import Block, Operation, Region

from accforge.analysis.equivalence import compute_op_key
from accforge.analysis.side_effects import SideEffects, get_side_effects, is_observable, is_unused
from accforge.ir.dominance import build_dominator_tree, is_graph_region
from accforge.ir.op_info import may_be_isolated
from accforge.passes.manager.base import Pass, PassReport
from accforge.passes.utils.region_utils import detach_op

_READ_EFFECTS = SideEffects.READS_MEMORY | SideEffects.READS_RUNTIME


@dataclass(frozen=True)
class CommonSubexpressionElimination(Pass):
    """Replace each op by an earlier op that computes the same."""

    name = "cse"
    anchor = None

    def run(self, op: Operation, report: PassReport) -> None:
        redundant: list[Operation] = []
        for region in op.regions:
            _ScopedOpTable(redundant).visit_region(region)
        for redundant_op in redundant:
            detach_op(redundant_op).erase()


@dataclass
class _WriteCounts:
    """The number of writing ops visited so far in a block. Two reads see the same state if their counts are equal."""

    block: Block
    memory_writes: int = 0
    runtime_writes: int = 0

    def record(self, side_effects: SideEffects) -> None:
        self.memory_writes += SideEffects.WRITES_MEMORY in side_effects
        self.runtime_writes += SideEffects.WRITES_RUNTIME in side_effects

    def get_state_key(self, side_effects: SideEffects) -> Hashable:
        if not side_effects:
            return None
        memory_writes = self.memory_writes if SideEffects.READS_MEMORY in side_effects else None
        return self.block, memory_writes, self.runtime_writes if SideEffects.READS_RUNTIME in side_effects else None


@dataclass
class _ScopedOpTable:
    """The ops that dominate the current position of the walk, in visit order."""

    redundant: list[Operation]
    available_ops: dict[Hashable, Operation] = field(default_factory=dict)

    def visit_region(self, region: Region) -> SideEffects:
        """Visit `region` and return the side effects of its reachable ops."""
        side_effects = SideEffects.NONE
        if region.first_block is None:
            return side_effects
        dominated, outer_size = build_dominator_tree(region.first_block), len(self.available_ops)
        worklist = [(region.first_block, outer_size)]
        while worklist:
            block, inherited_size = worklist.pop()
            self._truncate_to(inherited_size)
            side_effects |= self._visit_block(block, can_merge=not is_graph_region(region))
            worklist += ((child, len(self.available_ops)) for child in dominated.get(block, ()))
        self._truncate_to(outer_size)
        return side_effects

    def _truncate_to(self, count: int) -> None:
        while len(self.available_ops) > count:
            self.available_ops.popitem()

    def _visit_block(self, block: Block, *, can_merge: bool) -> SideEffects:
        block_effects, write_counts = SideEffects.NONE, _WriteCounts(block)
        for op in block.ops:
            side_effects = get_side_effects(op)
            for region in op.regions:
                side_effects |= (_ScopedOpTable(self.redundant) if may_be_isolated(op) else self).visit_region(region)
            block_effects |= side_effects
            write_counts.record(side_effects)
            if is_unused(op) and not is_observable(side_effects):
                self.redundant.append(op)
            elif can_merge and side_effects in _READ_EFFECTS and op.results:
                self._deduplicate_op(op, write_counts.get_state_key(side_effects))
        return block_effects

    def _deduplicate_op(self, op: Operation, state: Hashable) -> None:
        existing = self.available_ops.setdefault((compute_op_key(op), state), op)
        if existing is not op:
            for result, value in zip(op.results, existing.results, strict=True):
                result.replace_all_uses_with(value)
            self.redundant.append(op)
