"""Integers and floats in C++.

An integer is stored sign-extended in the smallest signed type that holds it, except that `i1` is a `bool`.
Arithmetic that may wrap goes through an unsigned type, where C++ defines it.
"""

import math
import struct

from xdsl.dialects import builtin
from xdsl.dialects.builtin import ComplexType, IndexType, IntegerType
from xdsl.ir import Attribute

from accforge.codegen.emitter import Emitter, layout_of, type_name
from accforge.codegen.manifest import Field, Layout

_FLOATS: dict[Attribute, tuple[str, int]] = {
    builtin.f16: ("af_f16", 2),
    builtin.bf16: ("af_bf16", 2),
    builtin.f32: ("f32", 4),
    builtin.f64: ("f64", 8),
}


def get_bit_width(type_: Attribute) -> int:
    return type_.width.data if isinstance(type_, IntegerType) else 64


def _get_storage_bits(type_: Attribute) -> int:
    return max(8, 1 << (get_bit_width(type_) - 1).bit_length())


def _get_integer_type_name(type_: Attribute) -> str:
    return "bool" if get_bit_width(type_) == 1 else f"i{_get_storage_bits(type_)}"


def as_signed(type_: Attribute, text: str) -> str:
    return f"(-i32({text}))" if get_bit_width(type_) == 1 else text


def as_unsigned(type_: Attribute, text: str) -> str:
    """Zero-extended to `u32` or `u64`, which C++ does not promote back to `int`."""
    bits = get_bit_width(type_)
    extended = f"u{32 if bits <= 32 else 64}({text})"
    return extended if bits in (1, 32, 64) else f"({extended} & {(1 << bits) - 1:#x}u)"


def wrap_integer(type_: Attribute, text: str) -> str:
    """Truncate the integer expression `text` to the width of `type_`."""
    bits = get_bit_width(type_)
    if bits == 1:
        return f"bool(({text}) & 1)"
    if bits != _get_storage_bits(type_):
        text = f"i64(u64({text}) << {64 - bits}) >> {64 - bits}"
    return f"{_get_integer_type_name(type_)}({text})"


def format_integer_literal(type_: Attribute, number: int) -> str:
    bits = get_bit_width(type_)
    if bits == 1:
        return "true" if number & 1 else "false"
    sign_bit = 1 << (bits - 1)
    number = (number + sign_bit) % (2 * sign_bit) - sign_bit
    suffix = "LL" if bits > 32 else ""
    digits = f"{number + 1}{suffix} - 1" if number == -sign_bit and bits >= 32 else f"{number}{suffix}"
    if bits <= 16:
        return f"{_get_integer_type_name(type_)}({digits})"
    return f"({digits})" if number < 0 else digits


def get_float_type_name(type_: Attribute) -> str:
    return _FLOATS[type_][0]


def round_to_type(type_: Attribute, text: str) -> str:
    """16-bit floats compute as `f32`; this rounds such a result back."""
    name, size = _FLOATS[type_]
    return f"{name}({text})" if size == 2 else text


def format_libm_call(name: str, type_: Attribute, *arguments: str) -> str:
    return round_to_type(type_, f"{name}{'' if type_ == builtin.f64 else 'f'}({', '.join(arguments)})")


def format_float_literal(type_: Attribute, number: float) -> str:
    is_single = type_ != builtin.f64
    if not math.isfinite(number):
        name, suffix = ("f32", "u") if is_single else ("f64", "ull")
        return round_to_type(
            type_, f"af_bits<{name}>(0x{struct.pack('>f' if is_single else '>d', number).hex()}{suffix})"
        )
    text = f"{_shorten_f32(number)!r}f" if is_single else repr(number)
    return round_to_type(type_, f"({text})" if text.startswith("-") else text)


def _shorten_f32(number: float) -> float:
    """Round to six significant digits if they round-trip as `f32`, else to nine, which always do."""
    six_digits = float(f"{number:.6g}")
    return six_digits if struct.pack("f", six_digits) == struct.pack("f", number) else float(f"{number:.9g}")


@type_name.register(IntegerType | IndexType)
def _format_integer_type(type_: Attribute, out: Emitter) -> str:
    if not 1 <= get_bit_width(type_) <= 64:
        raise out.create_unsupported_error(f"the type '{type_}' is not supported: integers have 1 to 64 bits")
    return _get_integer_type_name(type_)


@layout_of.register(IntegerType | IndexType)
def _get_integer_layout(type_: Attribute) -> Layout:
    return Layout("integer", _get_storage_bits(type_) // 8, _get_storage_bits(type_) // 8)


def _format_float_type(type_: Attribute, out: Emitter) -> str:
    return get_float_type_name(type_)


def _get_float_layout(type_: Attribute) -> Layout:
    return Layout("float", _FLOATS[type_][1], _FLOATS[type_][1])


for _type in _FLOATS:
    type_name.register(type(_type), _format_float_type)
    layout_of.register(type(_type), _get_float_layout)


@type_name.register(ComplexType)
def _format_complex_type(type_: ComplexType, out: Emitter) -> str:
    if type_.element_type not in (builtin.f32, builtin.f64):
        raise out.create_unsupported_error(
            f"the type '{type_}' is not supported: complex numbers are made of f32 or f64"
        )
    return f"af_complex<{out.get_type(type_.element_type)}>"


@layout_of.register(ComplexType)
def _get_complex_layout(type_: ComplexType) -> Layout:
    size = _FLOATS[type_.element_type][1]
    return Layout("complex", 2 * size, size, (Field("re", "float", 0, size), Field("im", "float", size, size)))
