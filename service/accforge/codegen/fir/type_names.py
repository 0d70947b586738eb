"""FIR's types in C++, laid out as flang lays them out. The address of an array is that of its first element."""

from collections.abc import Sequence
from hashlib import sha256
from math import prod

from xdsl.dialects.builtin import ComplexType, NoneType, TupleType
from xdsl.ir import Attribute

from accforge.codegen.emitter import Emitter, layout_of, type_name
from accforge.codegen.escaping import to_identifier
from accforge.codegen.manifest import Field, Layout, ValueKind
from accforge.codegen.size_checks import check_object_size
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.layout import (
    DESCRIPTOR_HEADER_BYTES,
    WORD_BYTES,
    TypeLayout,
    compute_type_layout,
    has_addendum,
)
from accforge.ir.dialects.fir.names import demangle_name
from accforge.ir.dialects.fir.records import RecordType

_DESCRIPTOR_VERSION = 20240719
# The type codes of flang's ISO_Fortran_binding.h.
_TYPE_CODES = {
    **{"i8": 7, "i16": 8, "i32": 9, "i64": 10, "f16": 25, "bf16": 26, "f32": 27, "f64": 28},
    **{"!fir.logical<1>": 39, "!fir.logical<2>": 13, "!fir.logical<4>": 14, "!fir.logical<8>": 15},
    **{"complex<f32>": 34, "complex<f64>": 35},
}
_CHARACTER_CODES = {1: 40, 2: 43, 4: 44}
_STRUCT_CODE, _OTHER_CODE = 42, -1
_ATTRIBUTE_CODES: dict[type[Attribute], int] = {t.PointerType: 1, t.HeapType: 2}


def get_descriptor_codes(box: t.DescriptorType) -> tuple[int, int, int, int, int]:
    """The version, rank, type, attribute and addendum flag that follow the element size in a descriptor."""
    element = t.get_scalar_type(box)
    if isinstance(element, t.CharacterType):
        code = _CHARACTER_CODES[element.data[0]]
    else:
        code = _STRUCT_CODE if isinstance(element, RecordType) else _TYPE_CODES.get(str(element), _OTHER_CODE)
    attribute = _ATTRIBUTE_CODES.get(type(box.element), 0)
    return _DESCRIPTOR_VERSION, len(t.get_extents(box)), code, attribute, int(has_addendum(box))


def get_fixed_layout(out: Emitter, type_: Attribute) -> TypeLayout:
    layout = compute_type_layout(type_)
    if layout is None:
        raise out.create_unsupported_error(f"the type '{type_}' has no constant size, which {out.CODE_KIND} needs here")
    check_object_size(out, layout.size)
    return layout


def get_members(type_: Attribute) -> Sequence[tuple[str, Attribute]]:
    """The C++ name and the type of each member of a derived type, tuple or complex number."""
    if isinstance(type_, RecordType):
        return [
            (f"m{index}_{to_identifier(name)}", member) for index, (name, member) in enumerate(type_.fields.items())
        ]
    if isinstance(type_, ComplexType):
        return [("re", type_.element_type), ("im", type_.element_type)]
    return [(f"m{index}", member) for index, member in enumerate(type_.types)] if isinstance(type_, TupleType) else []


@type_name.register
def _format_address_type(type_: t.AddressType, out: Emitter) -> str:
    element = type_.element.element if isinstance(type_.element, t.ArrayType) else type_.element
    if isinstance(element, t.CharacterType) and not element.data[1]:
        return f"u{8 * element.data[0]} *"
    return "u8 *" if isinstance(element, NoneType) else f"{out.get_type(element)} *"


@type_name.register
def _format_logical_type(type_: t.LogicalType, out: Emitter) -> str:
    return f"i{8 * type_.data}"


@type_name.register(t.ArrayType | t.CharacterType)
def _format_array_type(type_: t.ArrayType | t.CharacterType, out: Emitter) -> str:
    if isinstance(type_, t.ArrayType) and None in type_.extents:
        return f"{out.get_type(type_.element)} *"  # A function's result, which is heap-allocated.
    if not get_fixed_layout(out, type_).size:
        raise out.create_unsupported_error(f"a value of the empty type '{type_}' is not supported in {out.CODE_KIND}")
    if isinstance(type_, t.CharacterType):
        return f"af_array<u{8 * type_.data[0]}, {type_.data[1]}>"
    return f"af_array<{out.get_type(type_.element)}, {prod(extent or 0 for extent in type_.extents)}>"


@type_name.register
def _format_box_type(type_: t.DescriptorType, out: Emitter) -> str:
    if t.is_assumed_rank(type_) or isinstance(t.get_scalar_type(type_), NoneType):
        raise out.create_unsupported_error(
            f"a variable of assumed rank or type ('{type_}') is not supported in {out.CODE_KIND}"
        )
    return f"af_{'typed_' * has_addendum(type_)}box<{len(t.get_extents(type_))}>"


@type_name.register
def _reject_boxchar_type(type_: t.BoxCharType, out: Emitter) -> str:
    raise out.create_unsupported_error(f"a character argument is not supported in {out.CODE_KIND}")


@type_name.register(RecordType | TupleType)
def _emit_struct_type(type_: RecordType | TupleType, out: Emitter) -> str:
    source_name = demangle_name(type_.data.name) if isinstance(type_, RecordType) else "tuple"
    if not get_fixed_layout(out, type_).size or (isinstance(type_, RecordType) and type_.data.packed):
        raise out.create_unsupported_error(
            f"the type '{source_name}' is empty or packed, which {out.CODE_KIND} does not support"
        )
    # Types of different scopes may share a name.
    name = f"t_{to_identifier(source_name)}_{sha256(str(type_).encode()).hexdigest()[:10]}"
    members = "".join(f"  {out.get_type(member)} {member_name};\n" for member_name, member in get_members(type_))
    out.emit_declaration(f"struct {name} {{\n{members}}};")
    return name


layout_of.register(t.AddressType, lambda _: Layout("pointer", WORD_BYTES, WORD_BYTES))
layout_of.register(t.LogicalType, lambda type_: Layout("integer", type_.data, type_.data))


@layout_of.register(RecordType | TupleType | t.ArrayType | t.CharacterType)
def _get_aggregate_layout(type_: Attribute) -> Layout | None:
    layout = compute_type_layout(type_)
    return None if layout is None else Layout("struct", layout.size, layout.alignment)


@layout_of.register
def _get_box_layout(type_: t.DescriptorType) -> Layout:
    fields = [Field("base_addr", "pointer", 0, WORD_BYTES), Field("elem_len", "integer", WORD_BYTES, WORD_BYTES)]
    fields.append(Field("version", "integer", 2 * WORD_BYTES, 4))
    fields += [
        Field(name, "integer", 20 + index, 1) for index, name in enumerate(("rank", "type", "attribute", "extra"))
    ]
    axes = range(len(t.get_extents(type_)))
    word_fields = [f"dim[{axis}].{name}" for axis in axes for name in ("lower_bound", "extent", "sm")]
    word_fields += ["derived_type", "len"] * has_addendum(type_)
    for index, name in enumerate(word_fields):
        kind: ValueKind = "pointer" if name == "derived_type" else "integer"
        fields.append(Field(name, kind, DESCRIPTOR_HEADER_BYTES + index * WORD_BYTES, WORD_BYTES))
    return Layout("struct", DESCRIPTOR_HEADER_BYTES + len(word_fields) * WORD_BYTES, WORD_BYTES, tuple(fields))
