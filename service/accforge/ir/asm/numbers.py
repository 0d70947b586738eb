"""Number literals, and the `dense<...>` and `array<...>` attributes that are made of them."""

import re
from math import prod
from typing import Any, NamedTuple

from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    ComplexType,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    FloatData,
    IndexType,
    IntegerAttr,
    IntegerType,
    ShapedType,
    Signedness,
    i1,
)
from xdsl.ir import Attribute
from xdsl.utils.mlir_lexer import MLIRTokenKind

from accforge.ir.asm.dense import WideElementsAttr, get_element_size, is_wide
from accforge.ir.asm.floats import from_bits, to_bits
from accforge.ir.asm.token_parser import TokenParser

# Python refuses to print much longer numbers in decimal.
MAX_INTEGER_BITS = 8192
_INDEX = IntegerType(64, Signedness.SIGNED)

ElementsAttr = DenseIntOrFPElementsAttr | WideElementsAttr


class NumberLiteral(NamedTuple):
    """A literal whose type is not known yet."""

    text: str
    negative: bool
    offset: int


def parse_number(parser: TokenParser) -> NumberLiteral:
    negative, token = parser.consume_if("-"), parser.token
    is_boolean = not negative and token.text in ("true", "false")
    if not is_boolean and token.kind not in (MLIRTokenKind.INTEGER_LIT, MLIRTokenKind.FLOAT_LIT):
        parser.raise_wrong_token_error("expected constant integer or floating point value")
    return NumberLiteral(parser.consume_token().text, negative, token.start)


def _convert_integer(parser: TokenParser, number: NumberLiteral, type_: IntegerType | IndexType) -> int:
    text, negative, offset = number
    if "." in text:
        parser.fail("floating point value not valid for specified type", offset)
    if text in ("true", "false"):
        if type_ != i1:
            parser.fail("expected i1 type for 'true' or 'false' values", offset)
        text = "1" if text == "true" else "0"
    integer_type = type_ if isinstance(type_, IntegerType) else _INDEX
    if negative and integer_type.signedness.data is Signedness.UNSIGNED:
        parser.fail("negative integer literal not valid for unsigned integer type", offset)
    value = integer_type.normalized_value(int(text, 16 if text.startswith("0x") else 10) * (-1 if negative else 1))
    if value is None:
        parser.fail("integer constant out of range for attribute", offset)
    if value.bit_length() > MAX_INTEGER_BITS:
        parser.fail(f"an integer constant may take at most {MAX_INTEGER_BITS} bits", offset, kind="limit")
    return value


def _convert_float(parser: TokenParser, number: NumberLiteral, type_: AnyFloat) -> float:
    text, negative, offset = number
    if "." in text:
        return type_.round(-float(text) if negative else float(text))
    if not text.startswith("0x"):
        note = ("add a trailing dot to make the literal a float", offset)
        parser.fail("unexpected decimal integer literal for a floating point value", offset, note)
    if negative:
        parser.fail("hexadecimal float literal should not have a leading minus", offset)
    if int(text, 16).bit_length() > type_.bitwidth:
        parser.fail("hexadecimal float constant out of range for type", offset)
    return from_bits(int(text, 16), type_)


def create_number_attribute(parser: TokenParser, number: NumberLiteral, type_: Attribute) -> IntegerAttr | FloatAttr:
    if isinstance(type_, IntegerType) and type_.bitwidth > MAX_INTEGER_BITS:
        # Each check of its range makes numbers of the type's full width.
        parser.add_expanded_size(type_.bitwidth // 8, number.offset)
    if isinstance(type_, IntegerType | IndexType):
        return IntegerAttr(_convert_integer(parser, number, type_), type_)
    if not isinstance(type_, AnyFloat):
        kind = "floating point value" if "." in number.text else "integer literal"
        parser.fail(f"{kind} not valid for specified type", number.offset)
    return FloatAttr.new((FloatData(_convert_float(parser, number, type_)), type_))


def _get_scalar_size(parser: TokenParser, type_: Attribute, offset: int, max_bits: int = 64) -> int:
    if not isinstance(type_, IntegerType | IndexType | AnyFloat):
        parser.fail(f"expected integer, index or float elements, got '{type_}'", offset)
    if not isinstance(type_, IndexType) and not 0 < type_.bitwidth <= max_bits:
        parser.fail(f"constant arrays of '{type_}' are not supported", offset, kind="unsupported")
    return get_element_size(type_)


def _pack_numbers(parser: TokenParser, numbers: list[NumberLiteral], type_: Any) -> bytes:
    if isinstance(type_, IntegerType) and is_wide(type_):
        values = (_convert_integer(parser, number, type_) for number in numbers)
        return b"".join(value.to_bytes(type_.size, "little", signed=value < 0) for value in values)
    if isinstance(type_, IntegerType | IndexType):
        return type_.pack([_convert_integer(parser, number, type_) for number in numbers])
    return b"".join(
        to_bits(_convert_float(parser, literal, type_), type_).to_bytes(type_.size, "little") for literal in numbers
    )


def parse_dense_array(parser: TokenParser) -> DenseArrayBase:
    """Parse the text after the keyword `array`."""
    parser.expect_token("<", " after 'array'")
    start, element_type = parser.pos, parser.parse_type()
    if not isinstance(element_type, IntegerType | AnyFloat):
        parser.fail(f"expected integer or float type, got: '{element_type}'", start)
    _get_scalar_size(parser, element_type, start)
    numbers = parser.parse_separated(lambda: parse_number(parser)) if parser.consume_if(":") else []
    parser.expect_token(">", " to close an array attribute")
    return DenseArrayBase(element_type, BytesAttr(_pack_numbers(parser, numbers, element_type)))


def _parse_elements(parser: TokenParser, numbers: list[NumberLiteral], depth: int = 0) -> tuple[int, ...]:
    """Append the literals to `numbers`, two per complex element, and return the shape inferred from the brackets."""
    parser.check_nesting(depth, "lists of elements")
    start = parser.pos
    if parser.token.text == "[":
        shapes = parser.parse_delimited("[]", lambda: _parse_elements(parser, numbers, depth + 1))
        if len(set(shapes)) > 1:
            parser.fail("tensor literal is invalid; ranks are not consistent between elements", start)
        return (len(shapes), *(shapes[0] if shapes else ()))
    if parser.token.kind is MLIRTokenKind.STRING_LIT:
        parser.fail("constant arrays of strings are not supported", start, kind="unsupported")
    is_complex = parser.consume_if("(")
    numbers.append(parse_number(parser))
    if is_complex:
        parser.expect_token(",", " between complex elements")
        numbers.append(parse_number(parser))
        parser.expect_token(")", " after complex elements")
    return ()


def _decode_hex_data(parser: TokenParser, text: str, offset: int, type_: Any) -> bytes:
    if not re.fullmatch("0x(?:[0-9a-fA-F]{2})*+", text):
        parser.fail("expected string containing hex digits starting with `0x`", offset)
    data = bytes.fromhex(text[2:])
    if type_.element_type == i1 and len(data) == (type_.element_count() + 7) // 8:
        return i1.pack([-(data[index // 8] >> index % 8 & 1) for index in range(type_.element_count())])
    return data


def parse_dense(parser: TokenParser, type_: Any = None) -> ElementsAttr:
    """Parse the text after the keyword `dense`. The type follows the elements unless `type_` is given."""
    parser.expect_token("<", " after 'dense'")
    start, text = parser.pos, parser.parse_optional_str_literal()
    numbers: list[NumberLiteral] = []
    shape = _parse_elements(parser, numbers) if text is None and parser.token.text != ">" else ()
    parser.expect_token(">")
    if type_ is None:
        parser.expect_token(":")
        type_ = parser.parse_type()
    if not isinstance(type_, ShapedType) or not type_.has_static_shape():
        parser.fail("elements literal must be a shaped type with a static shape", start)
    if shape and shape != type_.get_shape():
        expected = list(type_.get_shape())
        parser.fail(f"inferred shape of elements literal ({list(shape)}) does not match type ({expected})", start)
    return _create_dense_attribute(parser, type_, numbers if text is None else text, start)


def _create_dense_attribute(
    parser: TokenParser, type_: Any, elements: list[NumberLiteral] | str, offset: int
) -> ElementsAttr:
    is_complex = isinstance(type_.element_type, ComplexType)
    scalar = type_.element_type.element_type if is_complex else type_.element_type
    size, count = _get_scalar_size(parser, scalar, offset, 128) * (1 + is_complex), prod(type_.get_shape())
    data = (
        _decode_hex_data(parser, elements, offset, type_)
        if isinstance(elements, str)
        else _pack_numbers(parser, elements, scalar)
    )
    if len(data) not in (size, size * count):
        parser.fail(f"elements data size is invalid for provided type: '{type_}'", offset)
    parser.add_expanded_size(max(0, size * count - len(data)), offset)
    content = BytesAttr(data * count if len(data) == size else data)
    return WideElementsAttr(type_, content) if is_wide(scalar) else DenseIntOrFPElementsAttr(type_, content)
