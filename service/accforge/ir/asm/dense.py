"""The elements of a `dense<...>` attribute as MLIR prints them."""

from typing import Any

from xdsl.dialects.builtin import (
    BytesAttr,
    ComplexType,
    IndexType,
    IntegerType,
    Signedness,
    i1,
)
from xdsl.ir import Attribute, ParametrizedAttribute
from xdsl.irdl import irdl_attr_definition

from accforge.ir.asm.floats import format_bits

_MAX_LISTED_ELEMENTS = 100


@irdl_attr_definition
class WideElementsAttr(ParametrizedAttribute):
    """A `dense<...>` of numbers wider than 64 bits, which xDSL cannot represent. It is only parsed and printed."""

    name = "builtin.wide_dense"
    type: Attribute
    data: BytesAttr


def is_wide(type_: Any) -> bool:
    scalar = type_.element_type if isinstance(type_, ComplexType) else type_
    return not isinstance(scalar, IndexType) and scalar.bitwidth > 64


def get_element_size(type_: Any) -> int:
    return int(type_.size if is_wide(type_) else type_.compile_time_size)


def _format_element(data: bytes, type_: Any) -> str:
    if isinstance(type_, ComplexType):
        half = len(data) // 2
        return (
            f"({_format_element(data[:half], type_.element_type)},{_format_element(data[half:], type_.element_type)})"
        )
    if type_ == i1:
        return "true" if any(data) else "false"
    if isinstance(type_, IntegerType) and is_wide(type_):
        return str(int.from_bytes(data, "little", signed=type_.signedness.data is not Signedness.UNSIGNED))
    if isinstance(type_, IntegerType | IndexType):
        return str(type_.unpack(data, 1)[0])
    return format_bits(int.from_bytes(data, "little"), type_)


def _pack_bits(data: bytes) -> bytes:
    groups = (data[start : start + 8] for start in range(0, len(data), 8))
    return bytes(sum((byte & 1) << bit for bit, byte in enumerate(group)) for group in groups)


def format_elements(data: bytes, shaped_type: Any) -> str:
    type_ = shaped_type.element_type
    size = get_element_size(type_)
    if not data:
        return ""
    if data.startswith(memoryview(data)[size:]):
        return _format_element(data[:size], type_)
    if len(data) // size > _MAX_LISTED_ELEMENTS:
        return f'"0x{(_pack_bits(data) if type_ == i1 else data).hex().upper()}"'
    items = [_format_element(data[start : start + size], type_) for start in range(0, len(data), size)]
    for extent in reversed(shaped_type.get_shape()):
        items = [f"[{', '.join(items[start : start + extent])}]" for start in range(0, len(items), extent)]
    return items[0]
