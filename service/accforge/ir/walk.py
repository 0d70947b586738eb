"""The ops inside an op or a region, as lists.

xDSL's `walk` resumes three generators for each level of nesting with every op, and `isinstance` on an op class goes
through `ABCMeta`. These are several times quicker, and what they return is safe to iterate while the IR changes.
"""

from collections.abc import Iterable
from types import UnionType
from typing import Any, overload

from xdsl.ir import Operation, Region

from accforge.ir.job_caches import cache_per_op_class

OpClassFilter = type | UnionType | tuple[type, ...]


def walk_ops(root: Operation | Region) -> list[Operation]:
    """Return the ops under `root` in pre-order, starting with `root` if it is an op."""
    if isinstance(root, Region):
        return _collect_preorder((root,), [])
    return _collect_preorder(root.regions, [root])


def walk_postorder(root: Operation | Region) -> list[Operation]:
    """Return the ops under `root` in post-order, ending with `root` if it is an op."""
    if isinstance(root, Region):
        return _collect_postorder((root,), [])
    return [*_collect_postorder(root.regions, []), root]


@overload
def find_ops[OpT: Operation](root: Operation | Region, op_class: type[OpT]) -> list[OpT]: ...
@overload
def find_ops(root: Operation | Region, op_class: OpClassFilter) -> list[Any]: ...
def find_ops(root: Operation | Region, op_class: OpClassFilter) -> list[Any]:
    """Return the ops of `walk_ops(root)` that are instances of `op_class`."""
    return filter_ops(walk_ops(root), op_class)


@overload
def filter_ops[OpT: Operation](ops: list[Operation], op_class: type[OpT]) -> list[OpT]: ...
@overload
def filter_ops(ops: list[Operation], op_class: OpClassFilter) -> list[Any]: ...
def filter_ops(ops: list[Operation], op_class: OpClassFilter) -> list[Any]:
    """Return the `ops` that are instances of `op_class`."""
    matching_classes = _filter_subclasses(frozenset(map(type, ops)), op_class)
    return [op for op in ops if type(op) in matching_classes] if matching_classes else []


@cache_per_op_class
def _filter_subclasses(classes: frozenset[type], op_class: OpClassFilter) -> frozenset[type]:
    return frozenset(candidate for candidate in classes if issubclass(candidate, op_class))


def _collect_preorder(regions: Iterable[Region], ops: list[Operation]) -> list[Operation]:
    for region in regions:
        block = region._first_block
        while block is not None:
            op = block._first_op
            while op is not None:
                ops.append(op)
                if op.regions:
                    _collect_preorder(op.regions, ops)
                op = op._next_op
            block = block._next_block
    return ops


def _collect_postorder(regions: Iterable[Region], ops: list[Operation]) -> list[Operation]:
    for region in regions:
        block = region._first_block
        while block is not None:
            op = block._first_op
            while op is not None:
                if op.regions:
                    _collect_postorder(op.regions, ops)
                ops.append(op)
                op = op._next_op
            block = block._next_block
    return ops
