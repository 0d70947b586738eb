"""MAXLOC and MINLOC become loops that carry the best element so far and its position."""

from collections.abc import Callable, Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, IntegerType, i1
from xdsl.ir import SSAValue

from accforge.ir.builder import Builder, get_constant_int
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.value_ops import ZeroBits
from accforge.ir.dialects.fir.variables import emit_convert
from accforge.ir.dialects.hlfir.intrinsic_ops import Location, MaxLoc, MinLoc
from accforge.passes.fortran.hlfir.expressions import LazyArray, define_array_result
from accforge.passes.fortran.hlfir.intrinsics import get_dim_axis, get_mask
from accforge.passes.fortran.hlfir.loops import Values, build_carried_loops, build_if_else
from accforge.passes.fortran.hlfir.lowering import LoweringState, emit_store, register_rule, replace_op
from accforge.passes.utils.index_math import Index


@register_rule(MaxLoc, MinLoc)
def _lower_maxloc_minloc(state: LoweringState, op: Location, builder: Builder) -> None:
    array, element_type = state.get_array(op, op.array, builder), t.get_scalar_type(op.array.type)
    is_number = isinstance(element_type, IntegerType | AnyFloat) and not str(element_type).startswith("ui")
    if (op.back is not None and get_constant_int(op.back) != 0) or not is_number:
        raise state.create_unsupported_error(op, "MAXLOC or MINLOC with BACK, or of a non-numeric array")
    mask, result_type = get_mask(state, op, array, builder), t.get_scalar_type(op.result.type)

    def search_elements(
        outer: Builder, extents: Sequence[Index], map_indices: Callable[[Values], Sequence[Index]]
    ) -> Values:
        def build_step(builder: Builder, positions: Values, carried: Values) -> Values:
            def compare_element(inner: Builder) -> Values:
                element = array.emit_element(inner, map_indices(positions))
                is_first = inner.emit_value(arith.CmpiOp(carried[1], inner.emit_constant(0), "eq"))
                is_new_best = inner.emit_value(arith.OrIOp(is_first, _emit_is_better(inner, op, element, carried[0])))
                pairs = zip((element, *positions), carried, strict=True)
                return [inner.emit_value(arith.SelectOp(is_new_best, new, old)) for new, old in pairs]

            if mask is None:
                return compare_element(builder)
            is_selected = emit_convert(builder, mask.emit_element(builder, map_indices(positions)), i1)
            return build_if_else(
                builder, is_selected, [value.type for value in carried], compare_element, lambda _: carried
            )

        initial_values = [outer.emit_value(ZeroBits.make(to=element_type)), *[outer.emit_constant(0)] * len(extents)]
        return build_carried_loops(outer, extents, initial_values, build_step)[1:]

    if op.dim is None:
        state.arrays[op.result] = result = state.allocate_temporary(builder, [len(array.extents)], result_type)
        for number, position in enumerate(search_elements(builder, array.extents, lambda positions: positions), 1):
            emit_store(builder, position, result.emit_address(builder, [number]))
        return
    axis = get_dim_axis(state, op, op.dim, array)

    def search_along_axis(outer: Builder, result_indices: Sequence[Index]) -> SSAValue:
        best_position = search_elements(
            outer, [array.extents[axis]], lambda positions: [*result_indices[:axis], *positions, *result_indices[axis:]]
        )
        return emit_convert(outer, best_position[0], result_type)

    if result_extents := [*array.extents[:axis], *array.extents[axis + 1 :]]:
        define_array_result(state, op, LazyArray(result_extents, (), search_along_axis), must_store=True)
    else:
        replace_op(op, search_along_axis(builder, ()))


def _emit_is_better(builder: Builder, op: Location, element: SSAValue, best: SSAValue) -> SSAValue:
    """Any number is better than a NaN."""
    order = "gt" if isinstance(op, MaxLoc) else "lt"
    if isinstance(element.type, IntegerType):
        return builder.emit_value(arith.CmpiOp(element, best, f"s{order}"))
    is_number = builder.emit_value(arith.CmpfOp(element, element, "ord"))
    return builder.emit_value(arith.AndIOp(is_number, builder.emit_value(arith.CmpfOp(element, best, f"u{order}"))))
