"""Lower transformational intrinsics to loops."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import nan

from xdsl.dialects import arith
from xdsl.dialects import complex as complex_
from xdsl.dialects.builtin import AnyFloat, ComplexType, FloatAttr, IntegerType, StringAttr, i1, i32
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.ir.builder import Builder, get_constant_int
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.memory_ops import Alloca
from accforge.ir.dialects.fir.variables import emit_convert
from accforge.ir.dialects.hlfir import intrinsic_ops as ops
from accforge.passes.fortran.hlfir.expressions import (
    LazyArray,
    define_array_result,
    load_scalar_value,
    require_copyable,
)
from accforge.passes.fortran.hlfir.loops import (
    StepFunction,
    Values,
    build_carried_loops,
    build_if_else,
    build_parallel_loop,
    should_parallelize,
)
from accforge.passes.fortran.hlfir.lowering import ArrayValue, LoweringState, emit_store, register_rule, replace_op
from accforge.passes.utils.index_math import Index, IndexBuilder
from accforge.passes.utils.predication import build_guard, emit_compare
from accforge.passes.utils.reduction_identity import LARGEST_FINITE

# By the kind of number: logical, integer, real, complex.
_ADD_OPS = (arith.OrIOp, arith.AddiOp, arith.AddfOp, complex_.AddOp)
_MULTIPLY_OPS = (arith.AndIOp, arith.MuliOp, arith.MulfOp, complex_.MulOp)
_Operators = Sequence[Callable[[SSAValue, SSAValue], Operation]]
_MaskFunction = Callable[[Builder, Values], SSAValue]


def _get_arithmetic_type(type_: Attribute) -> Attribute:
    element = t.get_scalar_type(type_)
    return i1 if isinstance(element, t.LogicalType) else element


def _promote_value(builder: Builder, value: SSAValue, type_: Attribute) -> SSAValue:
    if not isinstance(type_, ComplexType) or isinstance(value.type, ComplexType):
        return emit_convert(builder, value, type_)
    parts = emit_convert(builder, value, type_.element_type), _emit_constant(builder, 0, type_.element_type)
    return builder.emit_value(complex_.CreateOp(*parts, type_))


def _emit_binary(builder: Builder, operators: _Operators, left: SSAValue, right: SSAValue) -> SSAValue:
    type_ = left.type
    kind = (type_ != i1) + isinstance(type_, AnyFloat) + 2 * isinstance(type_, ComplexType)
    return builder.emit_value(operators[kind](left, _promote_value(builder, right, type_)))


def _emit_constant(builder: Builder, number: float, type_: Attribute) -> SSAValue:
    if isinstance(type_, ComplexType):
        return _promote_value(builder, _emit_constant(builder, number, type_.element_type), type_)
    if isinstance(type_, AnyFloat):
        return builder.emit_value(arith.ConstantOp(FloatAttr(float(number), type_)))
    return builder.emit_constant(-int(number) if type_ == i1 else int(number), type_)


@dataclass(frozen=True)
class _Accumulator:
    """The initial values and the update step of one reduction. The first carried value is the result."""

    op: ops.Reduction
    type: Attribute

    @property
    def is_min_max(self) -> bool:
        return isinstance(self.op, ops.MaxVal | ops.MinVal)

    def emit_initial_values(self, builder: Builder) -> Values:
        if not self.is_min_max:
            return [_emit_constant(builder, isinstance(self.op, ops.Product | ops.All), self.type)]
        is_max = isinstance(self.op, ops.MaxVal)
        if isinstance(self.type, IntegerType):
            limit = 1 << (self.type.width.data - 1)
            return [builder.emit_constant(-limit if is_max else limit - 1, self.type)]
        # Any number replaces the initial NaN. The second value records whether any element was visited.
        return [_emit_constant(builder, nan, self.type), builder.emit_constant(0, i32)]

    def emit_result(self, builder: Builder, carried: Values) -> SSAValue:
        if len(carried) == 1:
            return carried[0]
        sign = -1 if isinstance(self.op, ops.MaxVal) else 1
        limit = _emit_constant(builder, sign * LARGEST_FINITE[str(self.type)], self.type)
        return builder.emit_value(arith.SelectOp(emit_compare(builder, carried[1], "eq", 0), limit, carried[0]))

    def emit_step(self, builder: Builder, carried: Values, element: SSAValue) -> Values:
        total, is_max = carried[0], isinstance(self.op, ops.MaxVal)
        if isinstance(self.op, ops.Count):
            element = emit_convert(builder, element, i1)
        if not self.is_min_max:
            return [
                _emit_binary(
                    builder, _MULTIPLY_OPS if isinstance(self.op, ops.Product | ops.All) else _ADD_OPS, total, element
                )
            ]
        if isinstance(self.type, IntegerType):
            return [builder.emit_value((arith.MaxSIOp if is_max else arith.MinSIOp)(total, element))]
        extreme = builder.emit_value((arith.MaxnumfOp if is_max else arith.MinnumfOp)(total, element))
        return [extreme, builder.emit_value(arith.OrIOp(carried[1], builder.emit_constant(1, i32)))]


def _build_reduction_loop(
    op: Operation,
    builder: Builder,
    extents: Sequence[Index],
    initial: Values,
    step: StepFunction,
    emit_mask: _MaskFunction | None = None,
) -> Values:
    """Like `build_carried_loops`, over the unmasked elements in any order.

    A parallel loop keeps its carried values in variables.
    """
    if not should_parallelize(builder, extents):

        def build_masked_step(inner: Builder, positions: Values, carried: Values) -> Values:
            assert emit_mask is not None
            is_selected, types = emit_mask(inner, positions), [value.type for value in carried]
            return build_if_else(
                inner,
                is_selected,
                types,
                lambda body_builder: step(body_builder, positions, carried),
                lambda _: carried,
            )

        return build_carried_loops(builder, extents, initial, build_masked_step if emit_mask else step)
    variables = [builder.emit_value(Alloca.from_type(value.type)) for value in initial]
    for variable, suffix in zip(variables, ("", " has elements"), strict=False):
        assert isinstance(variable.owner, Alloca)
        variable.owner.properties["bindc_name"] = StringAttr(op.name.removeprefix("hlfir.") + suffix)

    def store_values(body_builder: Builder, values: Values) -> None:
        for value, variable in zip(values, variables, strict=True):
            emit_store(body_builder, value, variable)

    def update_variables(inner: Builder, positions: Values) -> None:
        body_builder = build_guard(inner, [emit_mask(inner, positions)] if emit_mask else [])
        store_values(
            body_builder,
            step(body_builder, positions, [load_scalar_value(body_builder, variable) for variable in variables]),
        )

    store_values(builder, initial)
    build_parallel_loop(builder, extents, update_variables)
    return [load_scalar_value(builder, variable) for variable in variables]


def get_mask(state: LoweringState, op: ops.Reduction, array: ArrayValue, builder: Builder) -> ArrayValue | None:
    if op.mask is None:
        return None
    if getattr(op.mask.owner, "name", "") == "arith.select":
        raise state.create_unsupported_error(op, "an OPTIONAL argument as the MASK of an intrinsic")
    if t.get_extents(op.mask.type):
        return state.get_array(op, op.mask, builder)
    scalar = load_scalar_value(builder, op.mask)
    return LazyArray(array.extents, (), lambda *_: scalar)


def get_dim_axis(state: LoweringState, op: Operation, dim: SSAValue | None, array: ArrayValue) -> int:
    number = 1 if dim is None or len(array.extents) == 1 else get_constant_int(dim)
    if number is None or not 1 <= number <= len(array.extents):
        raise state.create_unsupported_error(op, "a DIM argument that is not a constant within the rank")
    return number - 1


@register_rule(ops.Sum, ops.Product, ops.MaxVal, ops.MinVal, ops.All, ops.Any, ops.Count)
def _lower_reduction(state: LoweringState, op: ops.Reduction, builder: Builder) -> None:
    accumulator = _Accumulator(op, _get_arithmetic_type(op.result.type))
    is_number = isinstance(accumulator.type, IntegerType | ComplexType) or str(accumulator.type) in LARGEST_FINITE
    if not is_number or str(accumulator.type).startswith("ui"):
        raise state.create_unsupported_error(op, f"a reduction over values of type '{accumulator.type}'")
    array = state.get_array(op, op.array, builder)
    mask = get_mask(state, op, array, builder)

    def reduce_elements(
        outer: Builder, extents: Sequence[Index], map_indices: Callable[[Values], Sequence[Index]]
    ) -> SSAValue:
        def build_step(inner: Builder, positions: Values, carried: Values) -> Values:
            return accumulator.emit_step(inner, carried, array.emit_element(inner, map_indices(positions)))

        def emit_mask(inner: Builder, positions: Values) -> SSAValue:
            assert mask is not None
            return emit_convert(inner, mask.emit_element(inner, map_indices(positions)), i1)

        totals = _build_reduction_loop(
            op, outer, extents, accumulator.emit_initial_values(outer), build_step, emit_mask if mask else None
        )
        return emit_convert(outer, accumulator.emit_result(outer, totals), t.get_scalar_type(op.result.type))

    if not t.get_extents(op.result.type):
        replace_op(op, reduce_elements(builder, array.extents, lambda positions: positions))
        return
    axis = get_dim_axis(state, op, op.dim, array)

    def reduce_along_axis(outer: Builder, result_indices: Sequence[Index]) -> SSAValue:
        return reduce_elements(
            outer, [array.extents[axis]], lambda positions: [*result_indices[:axis], *positions, *result_indices[axis:]]
        )

    define_array_result(
        state,
        op,
        LazyArray([*array.extents[:axis], *array.extents[axis + 1 :]], (), reduce_along_axis),
        must_store=True,
    )


@register_rule(ops.DotProduct, ops.MatMul)
def _lower_inner_product(state: LoweringState, op: ops.Intrinsic, builder: Builder) -> None:
    left, right = (state.get_array(op, operand, builder) for operand in op.operands)
    rows, type_ = len(left.extents) - 1, _get_arithmetic_type(op.result.type)

    def compute_element(outer: Builder, result_indices: Sequence[Index]) -> SSAValue:
        def build_step(inner: Builder, positions: Values, carried: Values) -> Values:
            factor = _promote_value(inner, left.emit_element(inner, [*result_indices[:rows], *positions]), type_)
            if isinstance(op, ops.DotProduct) and isinstance(type_, ComplexType):
                factor = inner.emit_value(complex_.ConjOp(factor))
            term = _emit_binary(
                inner, _MULTIPLY_OPS, factor, right.emit_element(inner, [*positions, *result_indices[rows:]])
            )
            return [_emit_binary(inner, _ADD_OPS, carried[0], term)]

        total = _build_reduction_loop(op, outer, right.extents[:1], [_emit_constant(outer, 0, type_)], build_step)[0]
        return emit_convert(outer, total, t.get_scalar_type(op.result.type))

    if isinstance(op, ops.DotProduct):
        replace_op(op, compute_element(builder, ()))
    else:
        define_array_result(
            state, op, LazyArray([*left.extents[:rows], *right.extents[1:]], (), compute_element), must_store=True
        )


@register_rule(ops.Transpose)
def _lower_transpose(state: LoweringState, op: ops.Transpose, builder: Builder) -> None:
    array = state.get_array(op, op.operands[0], builder)
    define_array_result(
        state,
        op,
        LazyArray(array.extents[::-1], array.reads, lambda inner, indices: array.emit_element(inner, indices[::-1])),
    )


@register_rule(ops.CircularShift)
def _lower_circular_shift(state: LoweringState, op: ops.CircularShift, builder: Builder) -> None:
    require_copyable(state, op, op.result.type)
    if t.get_extents(op.shift.type):
        raise state.create_unsupported_error(op, "CSHIFT by an array of shifts")
    array, math = state.get_array(op, op.array, builder), IndexBuilder(builder)
    axis = get_dim_axis(state, op, op.dim, array)
    period = math.emit_max(array.extents[axis], 1)
    # Never negative, and one less because positions count from one.
    shift_offset = math.add(math.emit_remainder(math.subtract(load_scalar_value(builder, op.shift), 1), period), period)

    def compute_element(inner: Builder, positions: Sequence[Index]) -> SSAValue:
        inner_math = IndexBuilder(inner)
        shifted = inner_math.add(inner_math.emit_remainder(inner_math.add(positions[axis], shift_offset), period), 1)
        return array.emit_element(inner, [*positions[:axis], shifted, *positions[axis + 1 :]])

    define_array_result(state, op, LazyArray(array.extents, array.reads, compute_element))
