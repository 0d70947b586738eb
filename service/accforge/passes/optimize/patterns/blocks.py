"""Simplify the control flow graph of a region."""

from collections.abc import Hashable, Sequence

from xdsl.dialects import cf
from xdsl.ir import Block, Operation, Region, SSAValue

from accforge.analysis.equivalence import compute_block_key
from accforge.analysis.side_effects import get_side_effects, is_observable
from accforge.ir.dialects.acc.segments import SEGMENT_SIZES, create_i32_array
from accforge.ir.dialects.cf import iter_edges
from accforge.ir.dominance import find_ancestor_in_region
from accforge.passes.optimize.patterns.rewriter import PatternRewriter
from accforge.passes.utils.region_utils import detach_op

Branch = cf.BranchOp | cf.ConditionalBranchOp | cf.SwitchOp
type Edge = tuple[Block, tuple[SSAValue, ...]]


def get_edges(branch: Operation) -> list[Edge]:
    return [(block, tuple(values)) for block, values in iter_edges(branch)]


def set_edges(branch: Operation, new_edges: Sequence[Edge], rewriter: PatternRewriter) -> None:
    selector = [] if isinstance(branch, cf.BranchOp) else [branch.operands[0]]
    branch.successors = [block for block, _ in new_edges]
    rewriter.set_operands(branch, [*selector, *(value for _, values in new_edges for value in values)])
    first, *others = (len(values) for _, values in new_edges)
    if selector:
        branch.properties[SEGMENT_SIZES] = create_i32_array((1, first, sum(others)))
    if isinstance(branch, cf.SwitchOp):
        branch.properties["case_operand_segments"] = create_i32_array(others)


def has_branches(region: Region) -> bool:
    return region.first_block is not region.last_block


def erase_unreachable_blocks(region: Region) -> None:
    if region.first_block is None or not has_branches(region):
        return
    reachable, pending = {region.first_block}, [region.first_block]
    while pending:
        last = pending.pop().last_op
        for block in () if last is None else last.successors:
            if block not in reachable:
                reachable.add(block)
                pending.append(block)
    for block in [block for block in region.blocks if block not in reachable]:
        region.detach_block(block).drop_all_references()


def drop_unused_arguments(region: Region, rewriter: PatternRewriter) -> None:
    """Remove dead block arguments, including dead cycles such as a counter that is never read."""
    ops = [op for block in region.blocks for op in block.ops]
    live = _compute_live_values(region, ops)
    dead = [argument for block in region.blocks for argument in block.args if argument not in live]
    if not dead:
        return
    for op in ops:
        if isinstance(op, Branch):
            live_edges = [
                (block, tuple(value for value, argument in zip(values, block.args, strict=True) if argument in live))
                for block, values in get_edges(op)
            ]
            set_edges(op, live_edges, rewriter)
        elif not _is_always_live(op) and live.isdisjoint(op.results):
            detach_op(op).drop_all_references()
    for argument in reversed(dead):
        argument.block.erase_arg(argument)


def _is_always_live(op: Operation) -> bool:
    return bool(op.regions) or op.next_op is None or is_observable(get_side_effects(op))


def _compute_live_values(region: Region, ops: Sequence[Operation]) -> set[SSAValue]:
    pending: list[SSAValue] = list(region.blocks[0].args)
    sources: dict[SSAValue, list[SSAValue]] = {}
    for op in ops:
        if isinstance(op, Branch):
            pending += op.operands[: not isinstance(op, cf.BranchOp)]
            for block, values in get_edges(op):
                for argument, value in zip(block.args, values, strict=True):
                    sources.setdefault(argument, []).append(value)
        elif _is_always_live(op):
            pending += (value for inner in op.walk() for value in inner.operands)
            pending += (argument for block in op.successors for argument in block.args)
        else:
            sources.update((result, list(op.operands)) for result in op.results)
    live: set[SSAValue] = set()
    while pending:
        if (value := pending.pop()) not in live:
            live.add(value)
            pending += sources.get(value, ())
    return live


def merge_identical_blocks(region: Region, rewriter: PatternRewriter) -> None:
    """Redirect the branches to a block to an earlier equivalent block."""
    first_with_key: dict[Hashable, Block] = {}
    for block in list(region.blocks)[1:]:
        if (
            _is_self_contained(block)
            and (equivalent := first_with_key.setdefault(compute_block_key(block), block)) is not block
        ):
            for use in list(block.uses):
                use.operation.successors[use.index] = equivalent
                rewriter.notify_modified(use.operation)
    erase_unreachable_blocks(region)


def _is_self_contained(block: Block) -> bool:
    values = (*block.args, *(result for op in block.ops for result in op.results))
    users = (find_ancestor_in_region(block.parent, use.operation) for value in values for use in value.uses)
    return all(user is not None and user.parent is block for user in users)
