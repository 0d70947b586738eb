"""Dominance queries on ops, values and blocks."""

from collections.abc import Callable, Iterator, Sequence

from xdsl.dialects.builtin import ModuleOp, UnregisteredOp
from xdsl.ir import Block, Operation, Region, SSAValue

from accforge.ir.overrides import GRAPH_REGION_OPS


def is_graph_region(region: Region) -> bool:
    """Whether `region` is a graph region, like a module's body, where op order has no meaning."""
    owner = region.parent
    if owner is None or region.first_block is not region.last_block:
        return False
    return isinstance(owner, ModuleOp | UnregisteredOp) or owner.name in GRAPH_REGION_OPS


def _get_successors(block: Block) -> Sequence[Block]:
    return (
        ()
        if block.last_op is None
        else [successor for successor in block.last_op.successors if successor.parent is block.parent]
    )


def _iter_postorder(entry: Block, get_children: Callable[[Block], Sequence[Block]]) -> Iterator[Block]:
    visited, stack = {entry}, [(entry, iter(get_children(entry)))]
    while stack:
        child = next((block for block in stack[-1][1] if block not in visited), None)
        if child is None:
            yield stack.pop()[0]
        else:
            visited.add(child)
            stack.append((child, iter(get_children(child))))


def _compute_immediate_dominators(entry: Block) -> dict[Block, Block]:
    """The iterative algorithm of Cooper, Harvey and Kennedy, over the reachable blocks."""
    postorder_index = {block: index for index, block in enumerate(_iter_postorder(entry, _get_successors))}
    dominator = {entry: entry}

    def find_common_dominator(a: Block, b: Block) -> Block:
        while a is not b:
            a, b = (dominator[a], b) if postorder_index[a] < postorder_index[b] else (a, dominator[b])
        return a

    changed = True
    while changed:
        changed = False
        for block in list(reversed(postorder_index))[1:]:
            candidate, *others = sorted(
                (predecessor for predecessor in block.predecessors() if predecessor in dominator),
                key=postorder_index.__getitem__,
            )
            for other in others:
                candidate = find_common_dominator(candidate, other)
            changed |= dominator.get(block) is not candidate
            dominator[block] = candidate
    return dominator


def build_dominator_tree(entry: Block) -> dict[Block, list[Block]]:
    """Map each reachable block to the blocks that it immediately dominates. Leaves have no entry."""
    children: dict[Block, list[Block]] = {}
    for block, dominator in _compute_immediate_dominators(entry).items():
        if block is not entry:
            children.setdefault(dominator, []).append(block)
    return children


def _compute_subtree_ranges(entry: Block) -> dict[Block, range]:
    """For each reachable block, the postorder numbers of the blocks it dominates. Its own comes last."""
    children = build_dominator_tree(entry)
    ranges: dict[Block, range] = {}
    for number, block in enumerate(_iter_postorder(entry, lambda parent: children.get(parent, ()))):
        ranges[block] = range(ranges[children[block][0]].start if block in children else number, number + 1)
    return ranges


def find_ancestor_in_region(region: Region | None, op: Operation) -> Operation | None:
    """Return the op directly in `region` that is `op` or an ancestor of `op`, else None."""
    current: Operation | None = op
    while current is not None and current.parent_region() is not region:
        current = current.parent_op()
    return current


class DominanceInfo:
    """Answers dominance queries in constant time per nesting level.

    Ops may be added or erased between queries. Moving an op within its block or changing a branch invalidates it.
    """

    def __init__(self) -> None:
        self._op_indices: dict[Block, dict[Operation, int]] = {}
        self._trees: dict[Block, dict[Block, range]] = {}

    def properly_dominates(self, a: Operation, b: Operation, *, enclosing: bool = True) -> bool:
        """Whether `a` is reached before `b` on every path. An op around `b` counts unless `enclosing` is False."""
        block = a.parent
        if block is None or block.parent is None:
            return enclosing and a is not b and a.is_ancestor(b)
        ancestor = find_ancestor_in_region(block.parent, b)
        if ancestor is None or ancestor.parent is None:
            return False
        if ancestor.parent is not block:
            return self.block_dominates(block, ancestor.parent)
        if is_graph_region(block.parent):
            return True
        if ancestor is a:
            return enclosing and a is not b
        return self._is_before_in_block(block, a, ancestor)

    def dominates(self, a: Operation, b: Operation) -> bool:
        return a is b or self.properly_dominates(a, b)

    def value_dominates(self, value: SSAValue, op: Operation) -> bool:
        """Whether the definition of `value` dominates `op`, ignoring `IsolatedFromAbove`."""
        owner = value.owner
        if isinstance(owner, Operation):
            return self.properly_dominates(owner, op, enclosing=False)
        ancestor = find_ancestor_in_region(owner.parent, op)
        return ancestor is not None and ancestor.parent is not None and self.block_dominates(owner, ancestor.parent)

    def block_dominates(self, a: Block, b: Block) -> bool:
        """For two blocks of one region. As in MLIR, every block dominates an unreachable one."""
        if a is b:
            return True
        tree = self._get_tree(a)
        return b not in tree or (a in tree and tree[b][-1] in tree[a])

    def is_reachable(self, block: Block) -> bool:
        return block.prev_block is None or block in self._get_tree(block)

    def _get_tree(self, block: Block) -> dict[Block, range]:
        entry = block.parent.first_block if block.parent is not None else block
        assert entry is not None
        if entry not in self._trees:
            self._trees[entry] = _compute_subtree_ranges(entry)
        return self._trees[entry]

    def _is_before_in_block(self, block: Block, a: Operation, b: Operation) -> bool:
        indices = self._op_indices.get(block, {})
        if a not in indices or b not in indices:
            indices = self._op_indices[block] = {op: index for index, op in enumerate(block.ops)}
        return indices[a] < indices[b]
