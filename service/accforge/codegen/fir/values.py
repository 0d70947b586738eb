"""FIR's allocations, loads, stores, conversions and aggregates."""

from math import prod

from xdsl.dialects.builtin import (
    AnyFloat,
    ComplexType,
    FunctionType,
    IndexType,
    IntegerType,
    MemRefType,
    Signedness,
    i1,
)
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.codegen.alias_attributes import BASE_POINTER_FIELDS, emit_alias_attributes
from accforge.codegen.emitter import OPS, Emitter, format_converted_value
from accforge.codegen.fir.paths import format_selector, get_constant_path
from accforge.codegen.fir.type_names import get_fixed_layout
from accforge.codegen.scalars import as_unsigned, round_to_type, wrap_integer
from accforge.ir.dialects.fir import memory_ops, value_ops
from accforge.ir.dialects.fir import types as t

BASE_POINTER_FIELDS.update({"fir.box": ".head.base", "fir.ref": "", "fir.heap": "", "fir.ptr": ""})

_INTEGER = IntegerType | IndexType
_PROCEDURE = FunctionType | t.BoxProcType


@OPS.register("fir.shape", "fir.shape_shift", "fir.shift", "fir.slice", "fir.field_index", "fir.dummy_scope")
def _skip_metadata_op(out: Emitter, op: Operation) -> None:
    """Emit nothing: the users of these ops read their operands directly."""


@OPS.register("fir.declare", "fir.no_reassoc")
def _emit_alias(out: Emitter, op: Operation) -> None:
    if op.results[0].first_use is not None and op not in out.single_stores.dead_ops:
        out.alias_value(op.results[0], op.operands[0])


@OPS.register("fir.undefined", "fir.zero_bits", "fir.absent")
def _emit_zero(out: Emitter, op: Operation) -> None:
    out.define_value(op.results[0], "{}")


@OPS.register("fir.assumed_size_extent")
def _emit_assumed_size_extent(out: Emitter, op: Operation) -> None:
    out.bind_expr(op.results[0], "(-1LL)")


@OPS.register("fir.unreachable")
def _emit_unreachable(out: Emitter, op: Operation) -> None:
    out.emit_line('ACCFORGE_FAIL("unreachable code was reached");')


@OPS.register("fir.alloca", "fir.allocmem")
def _emit_allocation(out: Emitter, op: memory_ops.Allocate) -> None:
    type_ = op.properties["in_type"]
    element, extents = (type_.element, type_.extents) if isinstance(type_, t.ArrayType) else (type_, ())
    static_count = prod(extent for extent in extents if extent is not None)
    get_fixed_layout(out, element)
    sizes = [f"({size} > 0 ? i64({size}) : 0)" for size in out.get_exprs(op.shape)]
    total_count = " * ".join([str(static_count), *sizes]) if sizes else static_count
    if isinstance(op, memory_ops.Alloca):
        if not extents:
            out.single_stores.analyze_alloca(op)
        if op in out.single_stores.dead_ops:
            return
        out.define_value(op.result, out.allocate_on_stack(out.get_type(element), total_count))
    else:
        out.define_value(op.result, f"af_allocate<{out.get_type(element)}>({total_count})")


@OPS.register("fir.freemem")
def _emit_freemem(out: Emitter, op: memory_ops.FreeMem) -> None:
    out.emit_line(f"free({out.get_expr(op.memref)});")


def _format_dereference(out: Emitter, address: SSAValue, type_: Attribute) -> str:
    cast = f"({out.get_type(type_)} *)" if isinstance(type_, t.ArrayType) else ""
    return f"*{out.format_checked_address(address, cast + out.get_expr(address))}"


@OPS.register("fir.load", "fir.store")
def _emit_load_or_store(out: Emitter, op: memory_ops.Load | memory_ops.Store) -> None:
    if not isinstance(op.memref.type, t.AddressType):
        raise out.create_unsupported_error(f"'{op.name}' on a box is not supported: got '{op.memref.type}'")
    if isinstance(op, memory_ops.Store):
        if op not in out.single_stores.dead_ops:
            out.emit_line(f"{_format_dereference(out, op.memref, op.memref.type.element)} = {out.get_expr(op.value)};")
    elif (stored := out.single_stores.loaded_values.get(op.result)) is not None:
        out.alias_value(op.result, stored)
    else:
        out.define_value(op.result, _format_dereference(out, op.memref, op.memref.type.element))
        emit_alias_attributes(out, op.result, op.attributes)


@OPS.register("fir.copy")
def _emit_copy(out: Emitter, op: memory_ops.Copy) -> None:
    type_ = t.get_data_type(op.source.type)
    value = out.emit_temporary(out.get_type(type_), _format_dereference(out, op.source, type_))
    out.emit_line(f"{_format_dereference(out, op.destination, type_)} = {value};")


@OPS.register("fir.extract_value")
def _emit_extract_value(out: Emitter, op: value_ops.ExtractValue) -> None:
    out.define_value(
        op.result, out.get_expr(op.aggregate) + format_selector(out, op.aggregate.type, get_constant_path(op))
    )


@OPS.register("fir.insert_value")
def _emit_insert_value(out: Emitter, op: value_ops.InsertValue) -> None:
    name = out.declare_variable(op.result, out.get_expr(op.aggregate))
    out.emit_line(f"{name}{format_selector(out, op.aggregate.type, get_constant_path(op))} = {out.get_expr(op.value)};")


@OPS.register("fir.convert", "fir.volatile_cast")
def _emit_convert(out: Emitter, op: value_ops.Convert) -> None:
    source, target = op.value.type, op.result.type
    text = _format_address_conversion(out, out.get_expr(op.value), source, target) or _format_value_conversion(
        out, out.get_expr(op.value), source, target
    )
    if text is None:
        raise out.create_unsupported_error(
            f"a conversion from '{source}' to '{target}' is not supported in {out.CODE_KIND}"
        )
    out.define_value(op.result, text)


def _format_address_conversion(out: Emitter, text: str, source: Attribute, target: Attribute) -> str | None:
    if isinstance(target, t.AddressType) and isinstance(source, MemRefType):
        return f"({out.get_type(target)})({text}.base + {text}.offset)"
    if isinstance(target, t.AddressType) and isinstance(source, t.AddressType | _INTEGER):
        return f"({out.get_type(target)}){f'u64({text})' if isinstance(source, _INTEGER) else text}"
    if isinstance(source, t.ArrayType) != isinstance(target, t.ArrayType) and out.get_type(source) == out.get_type(
        target
    ):
        return text
    if isinstance(source, t.AddressType) and isinstance(target, _INTEGER):
        return wrap_integer(target, f"u64({text})")
    if isinstance(source, _PROCEDURE) and isinstance(target, _PROCEDURE | _INTEGER):
        return f"({out.get_type(target)}){text}"
    are_boxes = isinstance(source, t.DescriptorType) and isinstance(target, t.DescriptorType)
    return text if are_boxes and out.get_type(source) == out.get_type(target) else None


def _format_value_conversion(out: Emitter, text: str, source: Attribute, target: Attribute) -> str | None:
    if source == target:
        return text
    if isinstance(source, ComplexType) and isinstance(target, ComplexType):
        return f"{text}.as<{out.get_type(target.element_type)}>()"
    if isinstance(source, t.LogicalType) or isinstance(target, t.LogicalType):
        is_convertible = all(isinstance(type_, t.LogicalType | _INTEGER) for type_ in (source, target))
        return f"{out.get_type(target)}({text} != 0)" if is_convertible else None
    if not (isinstance(source, _INTEGER | AnyFloat) and isinstance(target, _INTEGER | AnyFloat)):
        return None
    if source == i1 or _is_unsigned(source):
        text = as_unsigned(source, text)
    if isinstance(target, AnyFloat):
        return round_to_type(target, f"{'f64' if target.bitwidth > 32 else 'f32'}({text})")
    if isinstance(source, AnyFloat):
        text = f"{'u64' if _is_unsigned(target) else 'i64' if out.get_type(target) == 'i64' else 'i32'}({text})"
    return wrap_integer(target, text)


@format_converted_value.register
def _format_converted_value(
    _: t.AddressType, out: Emitter, text: str, source: Attribute, target: Attribute
) -> str | None:
    """Convert `text` as Fortran's assignment does. Unlike `fir.convert`, that includes to and from complex types."""
    if isinstance(source, ComplexType) and not isinstance(target, ComplexType):
        return _format_value_conversion(out, f"({text}).re", source.element_type, target)
    if isinstance(target, ComplexType) and not isinstance(source, ComplexType):
        real = _format_value_conversion(out, text, source, target.element_type)
        return real and f"{out.get_type(target)}{{{real}, 0}}"
    return _format_value_conversion(out, text, source, target)


def _is_unsigned(type_: Attribute) -> bool:
    return isinstance(type_, IntegerType) and type_.signedness.data == Signedness.UNSIGNED
