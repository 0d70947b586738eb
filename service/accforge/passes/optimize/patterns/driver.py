"""Apply folds and patterns until nothing changes, in the order of MLIR's greedy driver."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import count

from xdsl.dialects.builtin import UnknownLoc
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from accforge.analysis.equivalence import compute_op_key
from accforge.analysis.side_effects import is_dead
from accforge.ir.interfaces.folding import find_equivalent_operand, fold_op
from accforge.ir.op_info import may_be_isolated
from accforge.passes.optimize.patterns import (
    blocks,
    branches,
    casts,
    comparisons,
    conditionals,
    floats,
    integers,
    kernels,
    loops,
    memrefs,
    openacc,
)
from accforge.passes.optimize.patterns.constants import CONSTANT_OPS, Number, can_hold_constant
from accforge.passes.optimize.patterns.rewriter import PatternRewriter
from accforge.passes.optimize.patterns.rules import FOLDS, PATTERNS
from accforge.passes.utils.region_utils import detach_op

# Importing these modules registers their folds and patterns.
RULE_MODULES = (integers, comparisons, floats, casts, conditionals, loops, branches, memrefs, kernels, openacc)


def get_pattern_labels() -> list[str]:
    return sorted(
        {pattern.__name__.removeprefix("simplify_") for patterns in PATTERNS.values() for pattern in patterns}
    )


@dataclass
class GreedyRewriteDriver:
    """Applies folds and patterns to the ops in `root`. A negative limit means unlimited."""

    root: Operation
    patterns: frozenset[str]
    top_down: bool
    max_rewrites: int
    drops_arguments: bool
    merges_blocks: bool

    def run(self, max_iterations: int) -> bool:
        """Return whether the IR converged within `max_iterations`."""
        return any(not self._run_iteration() for _ in (count() if max_iterations < 0 else range(max_iterations)))

    def _run_iteration(self) -> bool:
        rewriter, ops = PatternRewriter(self.root), list[Operation]()
        for region in self.root.regions:
            _collect_ops(region, None, ops)
        rewriter.enqueue_ops(reversed(ops) if self.top_down else ops)
        rewrite_count = 0
        while rewrite_count != self.max_rewrites and (op := rewriter.pop_op()) is not None:
            if is_dead(op):
                rewriter.erase(op)
            # An op can come to use its own result in a loop that has just become unreachable.
            elif all(operand.owner is not op for operand in op.operands) and not _try_fold(op, rewriter):
                rewrite_count += self._apply_pattern(op, rewriter)
        for region in [region for op in self.root.walk() for region in op.regions if blocks.has_branches(region)]:
            blocks.erase_unreachable_blocks(region)
            if self.drops_arguments:
                blocks.drop_unused_arguments(region, rewriter)
            if self.merges_blocks:
                blocks.merge_identical_blocks(region, rewriter)
        return rewriter.change_count > 0

    def _apply_pattern(self, op: Operation, rewriter: PatternRewriter) -> bool:
        initial_changes = rewriter.change_count
        for pattern in PATTERNS.get(op.name, ()):
            if pattern.__name__.removeprefix("simplify_") in self.patterns:
                pattern(op, rewriter)
                if rewriter.change_count != initial_changes:
                    return True
        return False


def _can_replace(new: SSAValue | Number, type_: Attribute, op: Operation) -> bool:
    return new.type == type_ and new.owner is not op if isinstance(new, SSAValue) else can_hold_constant(type_)


def _try_fold(op: Operation, rewriter: PatternRewriter) -> bool:
    for rule in FOLDS.get(op.name) or (fold_op,):
        if (fold_result := rule(op)) is None:
            continue
        pairs = list(
            zip(fold_result if isinstance(fold_result, tuple) else (fold_result,), op.result_types, strict=True)
        )
        if all(_can_replace(new, type_, op) for new, type_ in pairs):
            values = [
                new if isinstance(new, SSAValue) else rewriter.emit_constant(new, type_, op) for new, type_ in pairs
            ]
            rewriter.replace(op, values)
            return True
    if (operand := find_equivalent_operand(op)) is not None:
        rewriter.set_operands(op, [operand])
    return operand is not None


class _ConstantPool:
    """The constants at the start of one block."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self._by_value: dict[Hashable, Operation] = {}
        self._members: set[Operation] = set()

    def insert_unique(self, op: Operation) -> bool:
        """Returns False if the pool had an equal constant, which has then replaced `op`."""
        existing = self._by_value.setdefault(compute_op_key(op), op)
        if existing is not op:
            op.results[0].replace_all_uses_with(existing.results[0])
            detach_op(op).erase()
            return False
        first = self._block.first_op
        if first is not None and first is not op and op.prev_op not in self._members:
            self._block.insert_op_before(detach_op(op), first)
            op.location = UnknownLoc()  # It no longer belongs to one line.
        self._members.add(op)
        return True


def _collect_ops(region: Region, pool: _ConstantPool | None, ops: list[Operation]) -> None:
    """Append the ops of `region` to `ops` in program order, and deduplicate its constants in `pool`."""
    if region.first_block is None:
        return
    blocks.erase_unreachable_blocks(region)
    pool = pool or _ConstantPool(region.first_block)
    for op in [op for block in region.blocks for op in block.ops]:
        if op.name not in CONSTANT_OPS or pool.insert_unique(op):
            ops.append(op)
        for inner in op.regions:
            _collect_ops(inner, None if may_be_isolated(op) else pool, ops)
