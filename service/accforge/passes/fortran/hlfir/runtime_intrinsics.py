"""The intrinsics that are runtime calls even in HLFIR."""

from collections.abc import Callable

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import AnyFloat, FloatAttr, i1
from xdsl.ir import SSAValue

from accforge.ir.builder import INDEX, Builder, get_constant_int
from accforge.ir.dialects.arith import RemFOp
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.array_ops import BoxDims
from accforge.ir.dialects.fir.memory_ops import Load
from accforge.ir.dialects.fir.misc_ops import IsContiguous
from accforge.ir.dialects.fir.symbol_ops import Call
from accforge.ir.dialects.fir.value_ops import Absent
from accforge.ir.dialects.fir.variables import emit_convert
from accforge.passes.fortran.hlfir.allocations import create_heap_box
from accforge.passes.fortran.hlfir.expressions import LazyArray
from accforge.passes.fortran.hlfir.loops import Values, build_carried_loops, build_if_else
from accforge.passes.fortran.hlfir.lowering import LoweringState, emit_store, erase_op, replace_op
from accforge.passes.fortran.hlfir.rearranging import emit_element_count
from accforge.passes.fortran.hlfir.runtime_calls import (
    get_array_argument,
    register_runtime_call,
    store_heap_box,
    strip_type_erasure,
)
from accforge.passes.utils.index_math import IndexBuilder


def _emit_float_zero(builder: Builder, type_: AnyFloat) -> SSAValue:
    return builder.emit_value(arith.ConstantOp(FloatAttr(0.0, type_)))


@register_runtime_call(r"Mod(ulo)?Real\d+", 4)
def _lower_real_mod(_: LoweringState, op: Call, builder: Builder) -> None:
    if len(op.results) != 1 or not isinstance(op.result.type, AnyFloat):
        return
    divisor = op.arguments[1]
    remainder = builder.emit_value(RemFOp(op.arguments[0], divisor))
    if "Modulo" in str(op.callee):
        zero = _emit_float_zero(builder, op.result.type)
        signs = [builder.emit_value(arith.CmpfOp(value, zero, "olt")) for value in (remainder, divisor)]
        wraps = arith.AndIOp(
            builder.emit_value(arith.XOrIOp(signs[0], signs[1])),
            builder.emit_value(arith.CmpfOp(remainder, zero, "one")),
        )
        remainder = builder.emit_value(
            arith.SelectOp(builder.emit_value(wraps), builder.emit_value(arith.AddfOp(remainder, divisor)), remainder)
        )
    replace_op(op, remainder)


@register_runtime_call("Norm2_[48]", 4)
def _lower_norm2(state: LoweringState, op: Call, builder: Builder) -> None:
    """The elements are scaled by the largest, so that their squares cannot overflow."""
    array, type_ = get_array_argument(state, op, op.arguments[0], builder, ()), op.result.type
    assert isinstance(type_, AnyFloat)
    zero = _emit_float_zero(builder, type_)

    def update_maximum(inner: Builder, positions: Values, carried: Values) -> Values:
        return [
            inner.emit_value(
                arith.MaximumfOp(carried[0], inner.emit_value(math.AbsFOp(array.emit_element(inner, positions))))
            )
        ]

    largest = build_carried_loops(builder, array.extents, [zero], update_maximum)[0]

    def add_square(inner: Builder, positions: Values, carried: Values) -> Values:
        scaled = inner.emit_value(arith.DivfOp(array.emit_element(inner, positions), largest))
        return [inner.emit_value(arith.AddfOp(carried[0], inner.emit_value(arith.MulfOp(scaled, scaled))))]

    root = builder.emit_value(math.SqrtOp(build_carried_loops(builder, array.extents, [zero], add_square)[0]))
    # Where the largest is zero, infinite or NaN, it is the result.
    is_number = builder.emit_value(arith.CmpfOp(root, zero, "ogt"))
    replace_op(
        op, builder.emit_value(arith.SelectOp(is_number, builder.emit_value(arith.MulfOp(root, largest)), largest))
    )


@register_runtime_call("Spread", 6)
def _lower_spread(state: LoweringState, op: Call, builder: Builder) -> None:
    box_address, source = (
        strip_type_erasure(op.arguments[0]),
        get_array_argument(state, op, op.arguments[1], builder, ()),
    )
    dim = get_constant_int(op.arguments[2])
    if dim is None or not 1 <= dim <= len(source.extents) + 1:
        raise state.create_unsupported_error(op, "a DIM argument that is not a constant within the rank")
    extents = [
        *source.extents[: dim - 1],
        IndexBuilder(builder).emit_max(op.arguments[3], 0),
        *source.extents[dim - 1 :],
    ]
    result = LazyArray(
        extents, (), lambda inner, indices: source.emit_element(inner, [*indices[: dim - 1], *indices[dim:]])
    )
    emit_store(
        builder,
        create_heap_box(state, builder, result, builder.emit_value(Load.from_address(box_address))),
        box_address,
    )
    erase_op(op)


@register_runtime_call("Pack", 6)
def _lower_pack(state: LoweringState, op: Call, builder: Builder) -> None:
    box_address, source = (
        strip_type_erasure(op.arguments[0]),
        get_array_argument(state, op, op.arguments[1], builder, ()),
    )
    mask = get_array_argument(state, op, op.arguments[2], builder, source.extents)

    def visit_selected(visit: Callable[[Builder, Values, SSAValue], object]) -> SSAValue:
        def build_step(outer: Builder, positions: Values, count: Values) -> Values:
            def append_element(inner: Builder) -> Values:
                result_index = inner.emit_value(arith.AddiOp(count[0], inner.emit_constant(1)))
                visit(inner, positions, result_index)
                return [result_index]

            return build_if_else(
                outer,
                emit_convert(outer, mask.emit_element(outer, positions), i1),
                [INDEX],
                append_element,
                lambda _: count,
            )

        return build_carried_loops(builder, source.extents, [builder.emit_constant(0)], build_step)[0]

    element = t.get_scalar_type(box_address.type)
    if isinstance(strip_type_erasure(op.arguments[3]).owner, Absent):
        result = state.allocate_temporary(builder, [visit_selected(lambda *_: None)], element, heap=True)
    else:
        result = state.materialize_array(
            builder, get_array_argument(state, op, op.arguments[3], builder, ()), element, heap=True
        )
    visit_selected(
        lambda inner, indices, result_index: emit_store(
            inner, source.emit_element(inner, indices), result.emit_address(inner, [result_index])
        )
    )
    store_heap_box(builder, result.base, result.extents[0], box_address)
    erase_op(op)


@register_runtime_call("Size", 3)
def _lower_size(state: LoweringState, op: Call, builder: Builder) -> None:
    arithmetic, array = IndexBuilder(builder), state.get_array(op, strip_type_erasure(op.arguments[0]), builder)
    replace_op(
        op, emit_convert(builder, arithmetic.materialize(emit_element_count(arithmetic, array.extents)), op.result.type)
    )


@register_runtime_call("(Size|Lbound)Dim", 4)
def _lower_dim_query(_: LoweringState, op: Call, builder: Builder) -> None:
    arithmetic = IndexBuilder(builder)
    axis = arithmetic.materialize(arithmetic.subtract(op.arguments[1], 1))
    lower, extent, _stride = builder.insert(
        BoxDims.make(strip_type_erasure(op.arguments[0]), axis, to=[INDEX] * 3)
    ).results
    replace_op(op, emit_convert(builder, extent if "Size" in str(op.callee) else lower, op.result.type))


@register_runtime_call("IsContiguous", 1)
def _lower_is_contiguous(_: LoweringState, op: Call, builder: Builder) -> None:
    replace_op(op, builder.emit_value(IsContiguous.make(strip_type_erasure(op.arguments[0]), to=i1)))
