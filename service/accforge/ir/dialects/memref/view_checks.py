"""Verify that the result type of a view op is consistent with its source."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import Operation
from xdsl.ir.affine import AffineDimExpr

from accforge.ir.asm.standard.directives import MixedIndices, get_integer_array
from accforge.ir.diagnostics import create_input_error, create_op_error
from accforge.ir.dialects.memref.types import (
    Extent,
    StridedLayout,
    add_extents,
    get_strided_layout,
    has_identity_layout,
    may_equal,
    multiply_extents,
    to_extents,
)

OFFSETS = MixedIndices.from_names("static_offsets", "offsets")
SIZES = MixedIndices.from_names("static_sizes", "sizes")
STRIDES = MixedIndices.from_names("static_strides", "strides")
OUTPUT_SHAPE = MixedIndices.from_names("static_output_shape", "output_shape")


def _get_source_and_result_types(op: Operation) -> tuple[Any, Any]:
    return op.operands[0].type, op.results[0].type


def _require_strided_layout(op: Operation, type_: MemRefType) -> StridedLayout:
    if (layout := get_strided_layout(type_)) is None:
        raise create_input_error(op, f"type '{type_}' is not strided")
    return layout


def _format_extents(numbers: Sequence[Extent]) -> str:
    return f"[{', '.join('?' if number is None else str(number) for number in numbers)}]"


def verify_same_memory_space(op: Operation) -> None:
    source, result = _get_source_and_result_types(op)
    if source.memory_space != result.memory_space:
        raise create_input_error(
            op, f"different memory spaces specified for source type '{source}' and result memref type '{result}'"
        )


def verify_same_element_type(op: Operation) -> None:
    source, result = _get_source_and_result_types(op)
    if source.element_type != result.element_type:
        raise create_input_error(
            op, f"different element types specified for source type '{source}' and result memref type '{result}'"
        )


def is_cast_compatible(source: Any, result: Any) -> bool:
    if (source.element_type, source.memory_space) != (result.element_type, result.memory_space):
        return False
    if not isinstance(source, MemRefType) or not isinstance(result, MemRefType):
        return isinstance(source, MemRefType) or isinstance(result, MemRefType)
    if not may_equal(to_extents(source.get_shape()), to_extents(result.get_shape())):
        return False
    first, second = get_strided_layout(source), get_strided_layout(result)
    if source.layout == result.layout or first is None or second is None:
        return source.layout == result.layout
    # The stride of a unit dimension is irrelevant.
    non_unit_dims = [
        index for index, sizes in enumerate(zip(source.get_shape(), result.get_shape(), strict=True)) if 1 not in sizes
    ]
    return may_equal(
        *([layout.offset, *(layout.strides[index] for index in non_unit_dims)] for layout in (first, second))
    )


def _raise_incompatible_cast(op: Operation) -> None:
    raise create_op_error(
        op, "operand type '{}' and result type '{}' are cast incompatible".format(*_get_source_and_result_types(op))
    )


def verify_cast(op: Operation) -> None:
    if not is_cast_compatible(*_get_source_and_result_types(op)):
        _raise_incompatible_cast(op)


def verify_memory_space_cast(op: Operation) -> None:
    source, result = _get_source_and_result_types(op)
    if source.parameters[:-1] != result.parameters[:-1]:
        _raise_incompatible_cast(op)


def _verify_offsets_sizes_strides(op: Operation, offset_count: int, rank: int) -> None:
    OFFSETS.verify_length(op, offset_count)
    SIZES.verify_length(op, rank)
    STRIDES.verify_length(op, rank)
    for role, name in (("offsets", OFFSETS.name), ("sizes", SIZES.name)):
        for number in get_integer_array(op, name):
            if DYNAMIC_INDEX < number < 0:
                raise create_input_error(op, f"expected {role} to be non-negative, but got {number}")


def _is_rank_reduction(full: Sequence[tuple[Extent, Extent]], reduced: Sequence[tuple[Extent, Extent]]) -> bool:
    """Whether dropping dimensions of size 1 from `full` can give `reduced`. Both hold sizes and strides."""
    matched = {0}
    for dimension in full:
        advanced = {count + 1 for count in matched if count < len(reduced) and reduced[count] == dimension}
        matched = advanced | matched if dimension[0] == 1 else advanced
    return len(reduced) in matched


def verify_subview(op: Operation) -> None:
    source, result = _get_source_and_result_types(op)
    _verify_offsets_sizes_strides(op, source.get_num_dims(), source.get_num_dims())
    offsets, sizes, steps = (to_extents(get_integer_array(op, indices.name)) for indices in (OFFSETS, SIZES, STRIDES))
    source_layout, result_layout = _require_strided_layout(op, source), _require_strided_layout(op, result)
    offset = reduce(
        add_extents, map(multiply_extents, offsets, source_layout.strides, strict=False), source_layout.offset
    )
    strides = list(map(multiply_extents, steps, source_layout.strides, strict=False))
    actual = list(zip(to_extents(result.get_shape()), result_layout.strides, strict=True))
    if result_layout.offset != offset or not _is_rank_reduction(list(zip(sizes, strides, strict=True)), actual):
        expected = (
            f"sizes {_format_extents(sizes)}, strides {_format_extents(strides)} and offset "
            f"{_format_extents([offset])[1:-1]}"
        )
        raise create_input_error(
            op, f"expected result type to have {expected}, or to be a rank-reduced version of that"
        )
    for index, (extent, start, size, step) in enumerate(
        zip(to_extents(source.get_shape()), offsets, sizes, steps, strict=True)
    ):
        if extent is None or start is None:
            continue
        if start >= extent:
            raise create_input_error(op, f"offset {index} is out-of-bounds: {start} >= {extent}")
        if size is not None and step is not None and (last := start + (size - 1) * step) >= extent:
            raise create_input_error(op, f"slice along dimension {index} runs out-of-bounds: {last} >= {extent}")


def verify_reinterpret_cast(op: Operation) -> None:
    result = _get_source_and_result_types(op)[1]
    _verify_offsets_sizes_strides(op, 1, result.get_num_dims())
    layout = _require_strided_layout(op, result)
    type_components = (
        ("size", SIZES, to_extents(result.get_shape())),
        ("offset", OFFSETS, [layout.offset]),
        ("stride", STRIDES, layout.strides),
    )
    for role, indices, numbers in type_components:
        for index, (expected, actual) in enumerate(
            zip(to_extents(get_integer_array(op, indices.name)), numbers, strict=True)
        ):
            if actual is not None and actual != expected:
                expected_text = "dynamic" if expected is None else expected
                raise create_input_error(
                    op, f"expected result type with {role} = {expected_text} instead of {actual} in dim = {index}"
                )


def verify_view(op: Any) -> None:
    for role, type_ in zip(("base", "result"), _get_source_and_result_types(op), strict=True):
        if not has_identity_layout(type_):
            raise create_input_error(op, f"unsupported map for {role} memref type '{type_}'")
    if len(op.sizes) != op.result.type.get_shape().count(DYNAMIC_INDEX):
        raise create_input_error(op, f"incorrect number of size operands for type '{op.result.type}'")


def _verify_reassociation(op: Any, collapsed: MemRefType, expanded: MemRefType) -> None:
    groups = [[index.value.data for index in group] for group in op.reassociation]
    collapsed_shape, expanded_shape = to_extents(collapsed.get_shape()), to_extents(expanded.get_shape())
    if len(groups) != len(collapsed_shape):
        raise create_op_error(
            op, f"invalid number of reassociation groups: found {len(groups)}, expected {len(collapsed_shape)}"
        )
    if not groups and set(expanded_shape) - {1}:
        raise create_op_error(op, "rank 0 memrefs can only be extended/collapsed with/from ones")
    if groups and (
        not all(groups) or [index for group in groups for index in group] != list(range(len(expanded_shape)))
    ):
        raise create_op_error(op, "reassociation indices must be contiguous and cover every dimension")
    for size, group in zip(collapsed_shape, groups, strict=True):
        group_sizes = [expanded_shape[index] for index in group]
        if (size is None) != (None in group_sizes):
            raise create_op_error(op, "collapsed dim must be dynamic if and only if reassociation group is dynamic")
        if size is not None and size != (total := reduce(multiply_extents, group_sizes)):
            raise create_op_error(op, f"collapsed dim size ({size}) must equal reassociation group size ({total})")
    _verify_group_strides(
        op, groups, _require_strided_layout(op, collapsed), _require_strided_layout(op, expanded), expanded_shape
    )


def _verify_group_strides(
    op: Operation,
    groups: list[list[int]],
    collapsed_layout: StridedLayout,
    expanded_layout: StridedLayout,
    sizes: list[Extent],
) -> None:
    """Verify that each group is contiguous and has the stride of its collapsed dimension."""
    is_valid = may_equal([collapsed_layout.offset], [expanded_layout.offset])
    for stride, group in zip(collapsed_layout.strides, groups, strict=True):
        for index in (index for index in reversed(group) if sizes[index] != 1):
            is_valid &= may_equal([stride], [expanded_layout.strides[index]])
            stride = multiply_extents(expanded_layout.strides[index], sizes[index])
    if not is_valid:
        raise create_op_error(op, "invalid source layout map or collapsing non-contiguous dims")


def verify_collapse(op: Operation) -> None:
    source, result = _get_source_and_result_types(op)
    _verify_reassociation(op, result, source)


def verify_expand(op: Operation) -> None:
    source, result = _get_source_and_result_types(op)
    _verify_reassociation(op, source, result)
    OUTPUT_SHAPE.verify_length(op, result.get_num_dims())
    for index, (size, output_size) in enumerate(
        zip(result.get_shape(), get_integer_array(op, OUTPUT_SHAPE.name), strict=True)
    ):
        if size not in (DYNAMIC_INDEX, output_size):
            raise create_op_error(op, f"invalid output shape provided at pos {index}")


def verify_transpose(op: Any) -> None:
    source, result = _get_source_and_result_types(op)
    permutation = [
        expression.position if isinstance(expression, AffineDimExpr) else -1
        for expression in op.permutation.data.results
    ]
    if sorted(permutation) != list(range(op.permutation.data.num_dims)):
        raise create_op_error(op, "expected a permutation map")
    if len(permutation) != source.get_num_dims():
        raise create_op_error(op, "expected a permutation map of same rank as the input")
    layout = _require_strided_layout(op, source)
    expected = StridedLayout(layout.offset, tuple(layout.strides[index] for index in permutation))
    if (
        result.get_shape() != tuple(source.get_shape()[index] for index in permutation)
        or get_strided_layout(result) != expected
    ):
        raise create_op_error(op, f"result type '{result}' is not equivalent to the canonical transposed input type")


def verify_reshape(op: Any) -> None:
    source, result = _get_source_and_result_types(op)
    if not has_identity_layout(source) or not has_identity_layout(result):
        raise create_op_error(op, "source and result memref types should have identity affine map")
    if isinstance(result, MemRefType) and op.shape.type.get_shape() != (result.get_num_dims(),):
        raise create_op_error(op, "length of shape operand differs from the result's memref rank")
