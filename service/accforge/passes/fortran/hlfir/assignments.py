"""Lower assignments to stores, inside loops for arrays."""

from collections.abc import Sequence

from xdsl.dialects import arith, cf
from xdsl.dialects.builtin import i1
from xdsl.ir import Operation, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.dialects.acc import ReductionCombineRegionOp
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.memory_ops import FreeMem, Load
from accforge.ir.dialects.fir.misc_ops import IsContiguous
from accforge.ir.dialects.fir.records import has_allocatable_component
from accforge.ir.dialects.fir.variables import emit_base_address, emit_box_dimensions, emit_convert
from accforge.ir.dialects.hlfir import ops as hlfir
from accforge.passes.fortran.hlfir.allocations import create_heap_box, emit_is_allocated
from accforge.passes.fortran.hlfir.components import emit_deep_assignment
from accforge.passes.fortran.hlfir.expressions import LazyArray, load_scalar_value
from accforge.passes.fortran.hlfir.loops import Values, build_if_else, should_parallelize
from accforge.passes.fortran.hlfir.lowering import (
    ArrayValue,
    LoweringState,
    copy_elements,
    emit_store,
    erase_op,
    free_if_on_heap,
    register_rule,
    replace_op,
)
from accforge.passes.fortran.hlfir.overlap import is_safe_in_place
from accforge.passes.fortran.hlfir.views import ArrayView
from accforge.passes.utils.index_math import Index, IndexBuilder, get_static_value


@register_rule(hlfir.Assign)
def _lower_assign(state: LoweringState, op: hlfir.Assign, builder: Builder) -> None:
    _require_assignable(state, op)
    rhs = builder.emit_value(Load.from_address(op.rhs)) if t.is_descriptor_reference(op.rhs.type) else op.rhs
    source = state.get_array(op, rhs, builder) if t.get_extents(rhs.type) else load_scalar_value(builder, rhs)
    if not t.is_descriptor_reference(op.lhs.type):
        _emit_assignment(state, op, builder, source, op.lhs)
    elif "realloc" in op.properties and len(t.get_extents(rhs.type)) == len(t.get_extents(op.lhs.type)):
        _assign_allocatable(state, op, builder, source)
    else:
        _emit_assignment(state, op, builder, source, builder.emit_value(Load.from_address(op.lhs)))
    erase_op(op)


def _require_assignable(state: LoweringState, op: hlfir.Assign) -> None:
    state.require_fixed_size_elements(op, op.lhs.type)
    element = t.get_scalar_type(op.lhs.type)
    is_scalar_variable = not t.get_extents(op.lhs.type) and not t.is_descriptor_reference(op.lhs.type)
    if has_allocatable_component(element) and (state.on_device or not is_scalar_variable):
        raise state.create_unsupported_error(op, "assignment of a derived type with an allocatable component")
    if isinstance(element, t.CharacterType) and element != t.get_scalar_type(op.rhs.type):
        raise state.create_unsupported_error(op, "assignment between character strings of different lengths")
    if "realloc" in op.properties and isinstance(getattr(op.lhs.type, "element", None), t.ClassType):
        raise state.create_unsupported_error(op, "assignment to a polymorphic variable")


def _emit_assignment(
    state: LoweringState, op: hlfir.Assign, builder: Builder, source: ArrayValue | SSAValue, lhs: SSAValue
) -> None:
    if t.get_extents(lhs.type):
        assign_elements(state, op, builder, source, state.get_view(op, lhs, builder))
        return
    assert isinstance(source, SSAValue)
    if has_allocatable_component(source.type):
        emit_deep_assignment(state, op, builder, source, emit_base_address(builder, lhs))
    else:
        emit_store(builder, source, emit_base_address(builder, lhs))


def assign_elements(
    state: LoweringState,
    op: Operation,
    builder: Builder,
    source: ArrayValue | SSAValue,
    target: ArrayView,
    mask: ArrayValue | None = None,
) -> None:
    """Build the assignment loops, and rebuild them with a temporary if an iteration could read what another wrote."""
    values = LazyArray(target.extents, (), lambda *_: source) if isinstance(source, SSAValue) else source
    stored = copy_elements(builder, values, target, mask)
    loop = builder.block.find_ancestor_op_in_block(stored)
    assert loop is not None
    if _is_compiler_generated(op):
        return
    if not is_safe_in_place(loop, stored, state.access_analysis):
        erase_op(loop)
        state.report.emit_remark(op, "array assignment goes through a temporary: its two sides may overlap")
        temporary = state.allocate_temporary(builder, target.extents, target.element_type)
        copy_elements(builder, values, temporary, mask)
        copy_elements(builder, temporary, target, mask)
        free_if_on_heap(builder, temporary.base)
    if (
        state.on_device
        and None in map(get_static_value, target.extents)
        and not should_parallelize(builder, target.extents)
    ):
        state.report.emit_remark(op, "array assignment runs as a sequential loop; only `kernels` spreads array syntax")


def _is_compiler_generated(op: Operation) -> bool:
    """Whether the assignment comes from a recipe, where the two sides never overlap."""
    parent: Operation | None = op
    while parent is not None and not isinstance(parent, ReductionCombineRegionOp):
        parent = parent.parent_op()
    return parent is not None or "temporary_lhs" in op.properties


def _assign_allocatable(
    state: LoweringState, op: hlfir.Assign, builder: Builder, source: ArrayValue | SSAValue
) -> None:
    math, box = IndexBuilder(builder), builder.emit_value(Load.from_address(op.lhs))
    old_address, shape_matches = emit_base_address(builder, box), emit_is_allocated(builder, box)
    extents: Sequence[Index] = () if isinstance(source, SSAValue) else source.extents
    for (_, extent, _), source_extent in zip(emit_box_dimensions(builder, box), extents, strict=True):
        shape_matches = builder.emit_value(
            arith.AndIOp(shape_matches, builder.emit_value(arith.CmpiOp(extent, math.materialize(source_extent), "eq")))
        )

    def assign_in_place(inner: Builder) -> Values:
        _emit_assignment(state, op, inner, source, box)
        return ()

    def reallocate_lhs(inner: Builder) -> Values:
        emit_store(inner, create_heap_box(state, inner, source, box), op.lhs)
        inner.insert(FreeMem.make(old_address))
        return ()

    if state.on_device:
        builder.insert(
            cf.AssertOp(shape_matches, "an assignment in device code cannot allocate or reshape its variable")
        )
        assign_in_place(builder)
    else:
        build_if_else(builder, shape_matches, (), assign_in_place, reallocate_lhs)


@register_rule(hlfir.CopyIn)
def _lower_copy_in(state: LoweringState, op: hlfir.CopyIn, builder: Builder) -> None:
    """Copy a non-contiguous actual argument whose dummy argument must be contiguous."""
    variable, box_address, *is_present = op.operands
    state.require_fixed_size_elements(op, variable.type)
    view, type_ = state.get_view(op, variable, builder), op.result.type
    needs_copy = builder.emit_value(
        arith.XOrIOp(builder.emit_value(IsContiguous.make(variable, to=i1)), builder.emit_constant(-1, i1))
    )
    for condition in is_present:
        needs_copy = builder.emit_value(arith.AndIOp(needs_copy, condition))

    def copy_to_temporary(inner: Builder) -> Values:
        box = create_heap_box(state, inner, view, inner.emit_value(Load.from_address(box_address)))
        emit_store(inner, box, box_address)
        return [emit_convert(inner, box, type_)]

    replace_op(
        op,
        *build_if_else(
            builder, needs_copy, [type_], copy_to_temporary, lambda inner: [emit_convert(inner, variable, type_)]
        ),
        needs_copy,
    )


@register_rule(hlfir.CopyOut)
def _lower_copy_out(state: LoweringState, op: hlfir.CopyOut, builder: Builder) -> None:
    box_address, was_copied, *variables = op.operands

    def copy_back(inner: Builder) -> Values:
        box = inner.emit_value(Load.from_address(box_address))
        for variable in variables:
            copy_elements(inner, state.get_view(op, box, inner), state.get_view(op, variable, inner))
        inner.insert(FreeMem.make(emit_base_address(inner, box)))
        return ()

    build_if_else(builder, was_copied, (), copy_back, lambda _: ())
    erase_op(op)
