"""Modify the IR and maintain the worklist of ops to revisit."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from xdsl.ir import Attribute, Block, Operation, SSAValue

from accforge.ir.builder import Builder
from accforge.passes.optimize.patterns.constants import Number, create_constant
from accforge.passes.utils.region_utils import detach_op, move_ops


class PatternRewriter:
    """Rewrites the ops inside `root`.

    `change_count` counts the modifications, which shows whether a pattern applied.
    """

    def __init__(self, root: Operation) -> None:
        self.root = root
        self.change_count = 0
        self._worklist: dict[Operation, None] = {}
        # Ancestors of a modified op are processed last, so that a large body is not scanned after each change.
        self._ancestor_worklist: dict[Operation, None] = {}

    def enqueue_ops(self, ops: Iterable[Operation]) -> None:
        """Add `ops` to the worklist, which is processed last in, first out."""
        self._worklist.update(dict.fromkeys(ops))

    def pop_op(self) -> Operation | None:
        while queue := self._worklist or self._ancestor_worklist:
            op, _ = queue.popitem()
            if op.parent is not None:
                return op
        return None

    def notify_modified(self, op: Operation) -> None:
        """Call this after modifying `op` in place."""
        self.change_count += 1
        self._worklist[op] = None
        ancestors: list[Operation] = []
        parent = op.parent_op()
        while parent is not None and parent is not self.root and parent not in self._ancestor_worklist:
            ancestors.append(parent)
            parent = parent.parent_op()
        self._ancestor_worklist.update(dict.fromkeys(reversed(ancestors)))

    def insert(self, new: Operation, before: Operation) -> Operation:
        self.notify_modified(Builder.before(before).insert(new))
        return new

    def emit_value(self, new: Operation, before: Operation) -> SSAValue:
        return self.insert(new, before).results[0]

    def emit_constant(self, number: Number, type_: Attribute, before: Operation) -> SSAValue:
        return self.emit_value(create_constant(number, type_), before)

    def set_operands(self, op: Operation, operands: Sequence[SSAValue]) -> None:
        self.notify_uses_removed(op.operands)
        op.set_operands(operands)
        self.notify_modified(op)

    def set_operand(self, op: Operation, index: int, value: SSAValue) -> None:
        self.notify_uses_removed([op.operands[index]])
        op.operands[index] = value
        self.notify_modified(op)

    def notify_uses_removed(self, values: Iterable[SSAValue]) -> None:
        """Call this before values lose a use: an op that is left with one use or none may become simpler."""
        for value in values:
            if isinstance(value.owner, Operation) and len(list(islice(value.uses, 3))) < 3:
                self._worklist[value.owner] = None

    def replace_uses(self, old: Sequence[SSAValue], new: Sequence[SSAValue]) -> None:
        for value, replacement in zip(old, new, strict=True):
            for use in list(value.uses):
                use.operation.operands[use.index] = replacement
                self.notify_modified(use.operation)

    def assume_condition(self, condition: SSAValue, truth: bool, ops: Iterable[Operation], before: Operation) -> None:
        """Make `ops` use a constant, which is inserted in front of `before`, in place of a condition."""
        if users := [op for op in ops if condition in op.operands]:
            self.remap_operands(users, {condition: self.emit_constant(truth, condition.type, before)})

    def remap_operands(self, ops: Iterable[Operation], mapping: Mapping[SSAValue, SSAValue]) -> None:
        for op in ops:
            if any(value in mapping for value in op.operands):
                self.set_operands(op, [mapping.get(value, value) for value in op.operands])

    def replace(self, op: Operation, values: Sequence[SSAValue]) -> None:
        self.replace_uses(op.results, values)
        self.erase(op)

    def replace_with_new_op(self, op: Operation, new: Operation) -> None:
        self.replace(op, self.insert(new, op).results)

    def erase(self, op: Operation) -> None:
        self.notify_modified(op)
        for inner in op.walk() if op.regions else (op,):
            self.notify_uses_removed(inner.operands)
        detach_op(op).erase()

    def move_body(self, block: Block, arguments: Sequence[SSAValue], before: Operation) -> list[SSAValue]:
        """Move all but the terminator of a block in front of an op. Returns the terminator's operands."""
        self.replace_uses(block.args, arguments)
        *body, terminator = block.ops
        move_ops(body, Builder.before(before))
        self.notify_modified(before)
        return list(terminator.operands)

    def replace_with_body(self, op: Operation, block: Block, arguments: Sequence[SSAValue] = ()) -> None:
        self.replace(op, self.move_body(block, arguments, op))

    def rebuild_op(self, op: Operation, operands: Sequence[SSAValue], result_types: Sequence[Attribute]) -> Operation:
        """Insert an op like `op` in front of it, which takes over its regions. `op` is still to be replaced."""
        new = type(op).create(
            operands=operands,
            result_types=result_types,
            properties=dict(op.properties),
            attributes=dict(op.attributes),
            regions=[op.detach_region(region) for region in op.regions],
        )
        new.location = op.location
        assert op.parent is not None
        op.parent.insert_op_before(new, op)
        self.notify_modified(new)
        return new

    def retain_results(self, op: Operation, result_indices: Sequence[int], operands: Sequence[SSAValue]) -> None:
        """Replace `op` by an op with only the results at `result_indices`. The others must be unused."""
        new = self.rebuild_op(op, operands, [op.results[index].type for index in result_indices])
        self.replace_uses([op.results[index] for index in result_indices], new.results)
        self.erase(op)


def get_terminator(block: Block) -> Operation:
    assert block.last_op is not None
    return block.last_op


def is_empty(block: Block) -> bool:
    """Whether the block holds its terminator at most."""
    return block.first_op is block.last_op
