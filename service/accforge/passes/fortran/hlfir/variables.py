"""Declarations and designators become `fir.declare`, `fir.array_coor` and `fir.coordinate_of`."""

from collections.abc import Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.dialects.fir import memory_ops as fir
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.array_ops import Embox, IsPresent, Rebox
from accforge.ir.dialects.fir.coordinates import CoordinateOf
from accforge.ir.dialects.fir.records import RecordType
from accforge.ir.dialects.fir.value_ops import Absent, ZeroBits
from accforge.ir.dialects.fir.variables import emit_base_address, emit_convert, split_bounds
from accforge.ir.dialects.hlfir import ops as hlfir
from accforge.passes.fortran.hlfir.lowering import LoweringState, erase_op, register_rule, replace_op
from accforge.passes.fortran.hlfir.views import ArrayView, create_whole_view, refine_extents
from accforge.passes.utils.index_math import Index, IndexBuilder


def convert_scalar_variable(builder: Builder, variable: SSAValue, type_: Attribute) -> SSAValue:
    """The same scalar as an address or a box, whichever `type_` is."""
    if variable.type == type_ or not isinstance(type_, t.DescriptorType):
        return (
            variable if variable.type == type_ else emit_convert(builder, emit_base_address(builder, variable), type_)
        )
    return builder.emit_value(
        (Rebox if isinstance(variable.type, t.DescriptorType) else Embox).make(variable, to=type_)
    )


@register_rule(hlfir.Declare)
def _lower_declare(state: LoweringState, op: hlfir.Declare, builder: Builder) -> None:
    hlfir_base, fir_base = op.results
    if isinstance(hlfir_base.type, t.BoxCharType):
        if hlfir_base.first_use is not None:
            state.require_fixed_size_elements(op, op.memref.type)
        hlfir_base.replace_all_uses_with(op.memref)
    properties = {name: value for name, value in op.properties.items() if name != "skip_rebox"}
    declare = fir.Declare.create(
        operands=op.operands, result_types=[op.memref.type], properties=properties, attributes=op.attributes
    )
    declared = variable = builder.emit_value(declare)
    is_array = t.get_extents(declared.type) and not t.is_descriptor_reference(declared.type)
    view = create_whole_view(builder, declared, op.shape) if is_array else None
    if hlfir_base.first_use is not None and isinstance(hlfir_base.type, t.DescriptorType):
        if is_array and view is None:
            raise state.create_unsupported_error(op, "an array whose shape is not declared where it is used")
        variable = (
            view.as_value(builder, hlfir_base.type)
            if view
            else convert_scalar_variable(builder, declared, hlfir_base.type)
        )
        if "optional" in op.flags and variable is not declared:
            present = builder.emit_value(IsPresent.make(declared, to=i1))
            variable = builder.emit_value(
                arith.SelectOp(present, variable, builder.emit_value(Absent.make(to=hlfir_base.type)))
            )
    elif hlfir_base.first_use is not None:
        variable = emit_convert(builder, declared, hlfir_base.type)
    if view is not None:
        state.arrays[variable] = view
    replace_op(op, variable, declared if fir_base.first_use is None else emit_convert(builder, declared, fir_base.type))


@register_rule(hlfir.Designate)
def _lower_designate(state: LoweringState, op: hlfir.Designate, builder: Builder) -> None:
    if op.result.first_use is None:
        erase_op(op)
        return
    if op.substring or isinstance(op.memref.type, t.BoxCharType):
        raise state.create_unsupported_error(op, "a substring")
    state.require_fixed_size_elements(op, op.memref.type)
    subobject = (
        _designate_in_array(state, op, builder)
        if t.get_extents(op.memref.type)
        else _designate_in_scalar(state, op, builder)
    )
    if op.complex_part is not None:
        path, real = [builder.emit_constant(op.complex_part)], t.get_scalar_type(op.result.type)
        subobject = (
            subobject.select_component(path, real)
            if isinstance(subobject, ArrayView)
            else builder.emit_value(CoordinateOf.from_path(subobject, path, real))
        )
    if isinstance(subobject, ArrayView):
        variable = subobject.as_value(builder, op.result.type)
        state.arrays[variable] = subobject
    else:
        variable = convert_scalar_variable(builder, subobject, op.result.type)
    replace_op(op, variable)


def _get_component_type(op: hlfir.Designate, name: str) -> Attribute:
    record = t.get_scalar_type(op.memref.type)
    assert isinstance(record, RecordType)
    return record.fields[name]


def _designate_in_array(state: LoweringState, op: hlfir.Designate, builder: Builder) -> ArrayView | SSAValue:
    view = state.get_view(op, op.memref, builder)
    if (name := op.get_string_property("component")) is None:
        return _apply_subscripts(op, view, builder)
    math = IndexBuilder(builder)
    lower_bounds = split_bounds(op.component_shape)[0] or [math.materialize(1)] * len(op.indices)
    offsets = [
        math.materialize(math.subtract(index, lower)) for index, lower in zip(op.indices, lower_bounds, strict=False)
    ]
    return view.select_component([name, *offsets], t.get_scalar_type(_get_component_type(op, name)))


def _designate_in_scalar(state: LoweringState, op: hlfir.Designate, builder: Builder) -> ArrayView | SSAValue:
    address = emit_base_address(builder, op.memref)
    if (name := op.get_string_property("component")) is None:
        return address
    component = _get_component_type(op, name)
    address = builder.emit_value(CoordinateOf.from_path(address, [name], component))
    if not isinstance(component, t.ArrayType):
        return address
    view = create_whole_view(builder, address, op.component_shape if op.indices else op.shape)
    if view is None:
        raise state.create_unsupported_error(op, "a component whose shape depends on a length parameter")
    return _apply_subscripts(op, view, builder)


def _apply_subscripts(op: hlfir.Designate, view: ArrayView, builder: Builder) -> ArrayView | SSAValue:
    if not op.indices:
        return view
    math = IndexBuilder(builder)
    triplets: Sequence[hlfir.Triplet] = [item for item in op.subscripts if isinstance(item, hlfir.Triplet)]
    extents: Sequence[Index] = split_bounds(op.shape)[1] or [
        math.emit_max(math.emit_trip_count(item.lower, item.upper, item.step, inclusive=True), 0) for item in triplets
    ]
    # In a recipe, flang 22 gives a section the type of its whole array, so that type does not state the extents.
    if op.result.type != op.memref.type:
        extents = refine_extents(extents, op.result.type)
    section = view.create_section(builder, op.subscripts, extents)
    return section if triplets else section.emit_address(builder, ())


@register_rule(hlfir.ParentComponent)
def _lower_parent_component(state: LoweringState, op: hlfir.ParentComponent, builder: Builder) -> None:
    if t.get_extents(op.memref.type):
        raise state.create_unsupported_error(op, "the parent component of an array")
    parent = emit_convert(
        builder, emit_base_address(builder, op.memref), t.RefType.from_element(t.get_data_type(op.result.type))
    )
    replace_op(op, convert_scalar_variable(builder, parent, op.result.type))


@register_rule(hlfir.Null)
def _lower_null(_: LoweringState, op: hlfir.Null, builder: Builder) -> None:
    replace_op(op, builder.emit_value(ZeroBits.make(to=op.result.type)))
