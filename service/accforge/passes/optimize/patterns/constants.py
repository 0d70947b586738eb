"""Match and create scalar constants, with the widths and the rounding of MLIR's types."""

import math
from fractions import Fraction
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import FloatAttr, FloatData, IndexType, IntegerAttr, IntegerType, Signedness
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.ir.asm.numbers import MAX_INTEGER_BITS

Number = int | float

_SCALAR_CONSTANTS = ("arith.constant", "llvm.mlir.constant")
CONSTANT_OPS = frozenset({*_SCALAR_CONSTANTS, "complex.constant", "func.constant", "ub.poison"})
_INDEX_WIDTH = 64
# The bits of precision and the largest exponent of the types whose values a Python float holds exactly.
_FLOAT_FORMATS = {"f16": (11, 15), "bf16": (8, 127), "f32": (24, 127), "f64": (53, 1023)}


def get_integer_width(type_: Attribute) -> int:
    """0 for anything but a signless integer or an index, and for an integer too wide to print every value of."""
    if isinstance(type_, IntegerType):
        is_signless = type_.signedness.data == Signedness.SIGNLESS
        return type_.width.data if is_signless and type_.width.data <= MAX_INTEGER_BITS else 0
    return _INDEX_WIDTH if isinstance(type_, IndexType) else 0


def is_foldable_float(type_: Attribute) -> bool:
    return type_.name in _FLOAT_FORMATS


def as_unsigned(number: int, width: int) -> int:
    return number & ((1 << width) - 1)


def as_signed(number: int, width: int) -> int:
    sign_bit = 1 << (width - 1)
    return as_unsigned(number + sign_bit, width) - sign_bit


def _get_constant_attr(value: SSAValue) -> Attribute | None:
    owner = value.owner
    return owner.properties.get("value") if isinstance(owner, Operation) and owner.name in _SCALAR_CONSTANTS else None


def get_signed_constant(value: SSAValue) -> int | None:
    """An integer constant in two's complement, so `true` is -1."""
    attribute = _get_constant_attr(value)
    if isinstance(attribute, IntegerAttr) and (width := get_integer_width(value.type)):
        return as_signed(attribute.value.data, width)
    return None


def get_unsigned_constant(value: SSAValue) -> int | None:
    number = get_signed_constant(value)
    return None if number is None else as_unsigned(number, get_integer_width(value.type))


def get_float_constant(value: SSAValue) -> float | None:
    attribute = _get_constant_attr(value)
    is_exact = isinstance(attribute, FloatAttr) and attribute.type == value.type and is_foldable_float(value.type)
    return attribute.value.data if is_exact and isinstance(attribute, FloatAttr) else None


def is_constant(value: SSAValue) -> bool:
    return isinstance(value.owner, Operation) and value.owner.name in CONSTANT_OPS


def round_to_type(number: Number, type_: Attribute) -> float:
    """The nearest value of a float type, ties to even, in one step."""
    if not number or (isinstance(number, float) and not math.isfinite(number)):
        return number if isinstance(number, float) else 0.0
    precision, max_exponent = _FLOAT_FORMATS[type_.name]
    exponent = number.bit_length() if isinstance(number, int) else math.frexp(number)[1]
    ulp = Fraction(2) ** (max(exponent, 2 - max_exponent) - precision)
    magnitude = round(abs(Fraction(number)) / ulp) * ulp
    result = math.inf if magnitude >= 2 ** (max_exponent + 1) else float(magnitude)
    return -result if number < 0 else result


def can_hold_constant(type_: Attribute) -> bool:
    return bool(get_integer_width(type_)) or is_foldable_float(type_)


def create_constant(number: Number, type_: Any) -> Operation:
    if width := get_integer_width(type_):
        return arith.ConstantOp(IntegerAttr(as_signed(int(number), width), type_))
    # FloatAttr's constructor would drop the payload of a NaN.
    return arith.ConstantOp(FloatAttr.new([FloatData(round_to_type(number, type_)), type_]))
