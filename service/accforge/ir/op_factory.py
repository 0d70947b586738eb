"""Create and link ops as xDSL does, without the checks and call overhead that dominate its run time.

This sets xDSL's private fields, so it relies on the pinned version. tests/ir/test_reuse.py compares it with xDSL.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, cast

from xdsl.dialects.builtin import UNKNOWN_LOC, DenseArrayBase, i32
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue, SSAValues
from xdsl.ir.core import _Operand

# The underlying tuples. `Operation.operands` and `Operation.successors` allocate a view whose methods are Python.
get_operands: Callable[[Operation], SSAValues[SSAValue]] = attrgetter("_operands")
get_successors: Callable[[Operation], Sequence[Block]] = attrgetter("_successors")


def create_simple_op[OpT: Operation](
    op_class: type[OpT],
    operands: Sequence[SSAValue],
    result_types: Sequence[Attribute],
    properties: dict[str, Attribute],
    attributes: dict[str, Attribute],
) -> OpT:
    """Create an op with no regions, successors or default properties.

    It takes ownership of `properties` and `attributes`.
    """
    op: Any = object.__new__(op_class)  # Typed as Any, because this initializes fields that xDSL declares Final.
    uses: list[_Operand] = []
    for value in operands:
        next_use: Any = value.first_use
        use = value.first_use = _Operand(op, len(uses), None, next_use)
        if next_use is not None:
            next_use._prev_use = use
        uses.append(use)
    op._operands = SSAValues(operands)
    op._operand_uses = tuple(uses)
    if len(result_types) == 1:
        op.results = SSAValues((OpResult(result_types[0], op, 0),))
    else:
        op.results = SSAValues([OpResult(type_, op, index) for index, type_ in enumerate(result_types)])
    op.properties = properties
    op.attributes = attributes
    op.location = UNKNOWN_LOC
    op._successors = op._successor_uses = op.regions = ()
    return cast(OpT, op)


def create_op[OpT: Operation](
    op_class: type[OpT],
    operands: Sequence[SSAValue],
    result_types: Sequence[Attribute],
    properties: dict[str, Attribute],
    attributes: dict[str, Attribute],
    regions: Sequence[Region] = (),
    successors: Sequence[Block] = (),
) -> OpT:
    """Like `Operation.create`, except that the op takes ownership of `properties` and `attributes`."""
    op = create_simple_op(op_class, operands, result_types, properties, attributes)
    if successors:
        op.successors = successors
    for region in regions:
        op.add_region(region)
    op.__post_init__()  # type: ignore[no-untyped-call]
    return op


def append_op(block: Block, op: Operation) -> None:
    """`Block.add_op`, for a new op."""
    last_op = block._last_op
    op.parent = block
    if last_op is None:
        block._first_op = op
    else:
        op._prev_op = last_op
        last_op._next_op = op
    block._last_op = op


@lru_cache(maxsize=1024)
def get_segment_sizes_attr(sizes: tuple[int, ...]) -> DenseArrayBase:
    """Return the uniqued `operandSegmentSizes` attribute for `sizes`."""
    return DenseArrayBase.from_list(i32, sizes)
