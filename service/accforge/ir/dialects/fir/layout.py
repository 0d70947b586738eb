"""Sizes and alignments of FIR's types, as flang lays them out on a 64-bit target."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import prod

from xdsl.dialects.builtin import ComplexType, FunctionType, NoneType, TupleType
from xdsl.ir import Attribute

from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.records import RecordType
from accforge.ir.interfaces import memref_variables  # noqa: F401 (the sizes of the builtin types)
from accforge.ir.interfaces.types import get_type_bytes

WORD_BYTES = 8
DESCRIPTOR_HEADER_BYTES = 3 * WORD_BYTES
DIMENSION_BYTES = 3 * WORD_BYTES


@dataclass(frozen=True)
class TypeLayout:
    size: int
    alignment: int
    offsets: tuple[int, ...] = ()  # Of the members of a derived type or tuple.


def has_addendum(box: t.DescriptorType) -> bool:
    """Return whether the descriptor ends with the address of a type descriptor and one length parameter."""
    return isinstance(box, t.ClassType) or isinstance(t.get_scalar_type(box), RecordType | NoneType)


def get_descriptor_rank(box: t.DescriptorType) -> int:
    return t.MAX_RANK if t.is_assumed_rank(box) else len(t.get_extents(box))


def compute_type_layout(type_: Attribute) -> TypeLayout | None:
    """Return the layout of `type_`, or None if its size is dynamic or it cannot be stored in memory."""
    match type_:
        case t.AddressType() | t.BoxProcType() | t.TypeDescType() | FunctionType():
            return TypeLayout(WORD_BYTES, WORD_BYTES)
        case t.DescriptorType():
            size = (
                DESCRIPTOR_HEADER_BYTES
                + get_descriptor_rank(type_) * DIMENSION_BYTES
                + has_addendum(type_) * 2 * WORD_BYTES
            )
            return TypeLayout(size, WORD_BYTES)
        case t.BoxCharType():
            return TypeLayout(2 * WORD_BYTES, WORD_BYTES)
        case t.LogicalType() | t.IntType() | t.UnsignedType():
            return TypeLayout(type_.data, type_.data)
        case t.CharacterType():
            kind, length = type_.data
            return None if length is None else TypeLayout(kind * length, kind)
        case t.ArrayType():
            element, extents = (
                compute_type_layout(type_.element),
                [extent for extent in type_.extents if extent is not None],
            )
            is_static = extents and len(extents) == len(type_.extents)
            return TypeLayout(element.size * prod(extents), element.alignment) if element and is_static else None
        case RecordType():
            members = (member for _, member in type_.data.members)
            return None if type_.data.length_parameters else _compute_struct_layout(members, packed=type_.data.packed)
        case TupleType():
            return _compute_struct_layout(type_.types, packed=False)
    byte_count = get_type_bytes(type_)
    return (
        None
        if byte_count is None
        else TypeLayout(byte_count, byte_count // 2 if isinstance(type_, ComplexType) else byte_count)
    )


def _compute_struct_layout(members: Iterable[Attribute], *, packed: bool) -> TypeLayout | None:
    end, alignment, offsets = 0, 1, []
    for member in map(compute_type_layout, members):
        if member is None:
            return None
        member_alignment = 1 if packed else member.alignment
        offsets.append(end + -end % member_alignment)
        end, alignment = offsets[-1] + member.size, max(alignment, member_alignment)
    return TypeLayout(end + -end % alignment, alignment, tuple(offsets))


@get_type_bytes.register(
    t.Wrapper | t.BoxCharType | t.LogicalType | t.IntType | t.UnsignedType | t.CharacterType | t.ArrayType | RecordType
)
@get_type_bytes.register(TupleType)
def _get_fir_type_bytes(type_: Attribute) -> int | None:
    layout = compute_type_layout(type_)
    return None if layout is None else layout.size
