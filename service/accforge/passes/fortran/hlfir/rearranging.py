"""RESHAPE and EOSHIFT, whose elements are those of another array."""

from collections.abc import Sequence

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from accforge.ir.builder import Builder
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.value_ops import ZeroBits
from accforge.ir.dialects.fir.variables import emit_convert
from accforge.ir.dialects.hlfir import intrinsic_ops as ops
from accforge.passes.fortran.hlfir.expressions import (
    LazyArray,
    define_array_result,
    load_scalar_value,
    require_copyable,
)
from accforge.passes.fortran.hlfir.intrinsics import get_dim_axis
from accforge.passes.fortran.hlfir.loops import build_if_else
from accforge.passes.fortran.hlfir.lowering import ArrayValue, LoweringState, register_rule
from accforge.passes.utils.index_math import Index, IndexBuilder


def emit_element_count(math: IndexBuilder, extents: Sequence[Index]) -> Index:
    count: Index = 1
    for extent in extents:
        count = math.multiply(count, extent)
    return count


def linearize_positions(math: IndexBuilder, positions: Sequence[Index], extents: Sequence[Index]) -> Index:
    """Return the zero-based index of `positions` in array element order."""
    linear_index: Index = 0
    for position, extent in zip(positions[::-1], extents[::-1], strict=True):
        linear_index = math.add(math.multiply(linear_index, extent), math.subtract(position, 1))
    return linear_index


def emit_element_at_index(builder: Builder, array: ArrayValue, linear_index: Index) -> SSAValue:
    math, positions = IndexBuilder(builder), []
    for extent in array.extents[:-1]:
        divisor = math.emit_max(extent, 1)
        positions.append(math.add(math.emit_remainder(linear_index, divisor), 1))
        linear_index = math.divide(linear_index, divisor)
    return array.emit_element(builder, [*positions, math.add(linear_index, 1)])


@register_rule(ops.Reshape)
def _lower_reshape(state: LoweringState, op: ops.Reshape, builder: Builder) -> None:
    require_copyable(state, op, op.result.type)
    if op.pad is not None or op.order is not None:
        raise state.create_unsupported_error(op, "RESHAPE with PAD or ORDER")
    array, shape = (state.get_array(op, operand, builder) for operand in (op.array, op.shape))
    extents = [
        IndexBuilder(builder).to_index(shape.emit_element(builder, [axis])) if static_extent is None else static_extent
        for axis, static_extent in enumerate(t.get_extents(op.result.type), 1)
    ]

    def compute_element(inner: Builder, positions: Sequence[Index]) -> SSAValue:
        return emit_element_at_index(inner, array, linearize_positions(IndexBuilder(inner), positions, extents))

    define_array_result(state, op, LazyArray(extents, array.reads, compute_element))


@register_rule(ops.EndOffShift)
def _lower_end_off_shift(state: LoweringState, op: ops.EndOffShift, builder: Builder) -> None:
    element = t.get_scalar_type(op.result.type)
    require_copyable(state, op, element)
    has_plain_boundary = op.boundary is None or getattr(op.boundary.owner, "name", "") != "arith.select"
    if isinstance(element, t.CharacterType) or not has_plain_boundary:
        raise state.create_unsupported_error(
            op, "EOSHIFT of character strings, or with an OPTIONAL argument as its BOUNDARY"
        )
    array = state.get_array(op, op.array, builder)
    axis = get_dim_axis(state, op, op.dim, array)
    other_extents = [*array.extents[:axis], *array.extents[axis + 1 :]]

    def broadcast_argument(entity: SSAValue) -> ArrayValue:
        if t.get_extents(entity.type):
            return state.get_array(op, entity, builder)
        scalar = load_scalar_value(builder, entity)
        return LazyArray(other_extents, (), lambda *_: scalar)

    shift, boundary = map(broadcast_argument, (op.shift, op.boundary or builder.emit_value(ZeroBits.make(to=element))))

    def compute_element(inner: Builder, positions: Sequence[Index]) -> SSAValue:
        math, before, after = IndexBuilder(inner), positions[:axis], positions[axis + 1 :]
        source = math.add(positions[axis], shift.emit_element(inner, [*before, *after]))
        in_bounds = arith.CmpiOp(
            math.materialize(math.subtract(source, 1)), math.materialize(array.extents[axis]), "ult"
        )
        return build_if_else(
            inner,
            inner.emit_value(in_bounds),
            [element],
            lambda branch_builder: [array.emit_element(branch_builder, [*before, source, *after])],
            lambda branch_builder: [
                emit_convert(branch_builder, boundary.emit_element(branch_builder, [*before, *after]), element)
            ],
        )[0]

    define_array_result(
        state, op, LazyArray(array.extents, [*array.reads, *shift.reads, *boundary.reads], compute_element)
    )
