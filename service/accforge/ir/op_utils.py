"""Dialect-independent accessors for the nested ops and properties of an op."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute, Operation

from accforge.ir.walk import walk_ops


def iter_child_ops(op: Operation) -> Iterator[Operation]:
    """Iterate over the ops directly in the regions of `op`."""
    return (child for region in op.regions for block in region.blocks for child in block.ops)


def get_array_property(op: Operation, property_name: str) -> tuple[Attribute, ...]:
    """Return the elements of the array property `property_name`, or `()` if it is absent."""
    array = op.properties.get(property_name)
    return array.data if isinstance(array, ArrayAttr) else ()


def get_nested_ops(op: Operation) -> list[Operation]:
    """Return the ops nested in `op` at any depth, in pre-order."""
    return walk_ops(op)[1:]
