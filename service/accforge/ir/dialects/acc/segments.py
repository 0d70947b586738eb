"""Read and change the named operand groups of an op that has `operandSegmentSizes`.

Groups are identified by xDSL's field names: `data_clause_operands`, `private_operands`, `num_gangs`, `if_cond`, ...
"""

from collections.abc import Iterable, Sequence
from functools import cache
from struct import pack, unpack

from xdsl.dialects.builtin import BytesAttr, DenseArrayBase, i32
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import IRDLOperation

from accforge.ir.job_caches import cache_per_job
from accforge.ir.op_factory import get_operands

SEGMENT_SIZES = "operandSegmentSizes"


@cache_per_job
def _get_cached_i32_array(numbers: tuple[int, ...]) -> DenseArrayBase:
    return DenseArrayBase(i32, BytesAttr(pack(f"<{len(numbers)}i", *numbers)))


def create_i32_array(numbers: Iterable[int]) -> DenseArrayBase:
    return _get_cached_i32_array(tuple(numbers))


def get_i32_values(op: Operation, property_name: str) -> tuple[int, ...]:
    """Return the values of an `array<i32: ...>` property, or () if it is absent or of another type."""
    array = op.properties.get(property_name)
    if not isinstance(array, DenseArrayBase) or (array.elt_type is not i32 and array.elt_type != i32):
        return ()
    return unpack(f"<{len(array.data.data) // 4}i", array.data.data)


@cache
def get_segment_names(op_class: type[Operation]) -> tuple[str, ...]:
    assert issubclass(op_class, IRDLOperation)
    return tuple(name for name, _ in op_class.get_irdl_definition().operands)


def split_values(values: Sequence[SSAValue], sizes: Iterable[int]) -> list[tuple[SSAValue, ...]]:
    groups, start = [], 0
    for size in sizes:
        groups.append(tuple(values[start : start + size]))
        start += size
    return groups


def get_segment(op: Operation, name: str) -> tuple[SSAValue, ...]:
    """Return the operands in the group `name`, or () if the op class has no such group."""
    names = get_segment_names(type(op))
    if name not in names:
        return ()
    if SEGMENT_SIZES not in op.properties:
        operands = getattr(op, name)
        return (operands,) if isinstance(operands, SSAValue) else tuple(operands or ())
    index, sizes = names.index(name), get_i32_values(op, SEGMENT_SIZES)
    start = sum(sizes[:index])
    return tuple.__getitem__(get_operands(op), slice(start, start + sizes[index])) if sizes[index] else ()


def get_operand_groups(op: Operation) -> dict[str, tuple[SSAValue, ...]]:
    """Return every operand group of `op` by name, in order."""
    names = get_segment_names(type(op))
    if SEGMENT_SIZES not in op.properties:
        return {name: get_segment(op, name) for name in names}
    return dict(zip(names, split_values([*get_operands(op)], get_i32_values(op, SEGMENT_SIZES)), strict=True))


def set_segment(op: Operation, name: str, values: Iterable[SSAValue]) -> None:
    """Replace a group. For one that depends on the device type, use the setters in `clauses`."""
    groups = get_operand_groups(op)
    assert name in groups, f"{op.name} has no {name}"
    groups[name] = tuple(values)
    op.set_operands([value for group in groups.values() for value in group])
    if SEGMENT_SIZES in op.properties:
        op.properties[SEGMENT_SIZES] = create_i32_array(map(len, groups.values()))


def extend_segment(op: Operation, name: str, values: Iterable[SSAValue]) -> None:
    set_segment(op, name, (*get_segment(op, name), *values))
