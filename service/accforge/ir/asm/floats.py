"""Floating-point literals, bit for bit and digit for digit as in MLIR."""

import math
from fractions import Fraction
from typing import Self

from xdsl.dialects.builtin import AnyFloat, ReducedPrecisionFloatType

from accforge.ir.job_caches import cache_per_job

# Exponent and fraction bits. `f80` also stores the leading one.
_IEEE_FIELD_WIDTHS = {
    "bf16": (8, 7),
    "f16": (5, 10),
    "f32": (8, 23),
    "f64": (11, 52),
    "f80": (15, 63),
    "f128": (15, 112),
}
_SHORT_DIGITS = 6
_MAX_PADDING = 3


class ExactFloat(float):
    """The nearest double to a literal, with the literal's own bits: a NaN's payload, or all of an `f128`."""

    bits: int

    @classmethod
    def from_value_and_bits(cls, value: float, bits: int) -> Self:
        number = cls(value)
        number.bits = bits
        return number


def _is_wide(type_: AnyFloat) -> bool:
    return type_.bitwidth > 64


def _get_field_widths(type_: AnyFloat) -> tuple[int, int]:
    if isinstance(type_, ReducedPrecisionFloatType):
        return type_.SEMANTICS.exponent_bits, type_.SEMANTICS.mantissa_bits
    return _IEEE_FIELD_WIDTHS[type_.name]


def _decode_wide_magnitude(bits: int, type_: AnyFloat) -> Fraction | float:
    """Return the exact magnitude as a Fraction, or a float for infinity and NaN."""
    exponent_bits, fraction_bits = _get_field_widths(type_)
    max_exponent = (1 << exponent_bits) - 1
    exponent, fraction = bits >> (type_.bitwidth - 1 - exponent_bits) & max_exponent, bits & ((1 << fraction_bits) - 1)
    if exponent == max_exponent:
        return math.nan if fraction else math.inf
    significand = fraction | (bool(exponent) << fraction_bits)
    return significand * Fraction(2) ** (max(exponent, 1) - max_exponent // 2 - fraction_bits)


def _encode_wide_magnitude(magnitude: Fraction | float, type_: AnyFloat) -> int:
    exponent_bits, fraction_bits = _get_field_widths(type_)
    max_exponent, stored_bits = (1 << exponent_bits) - 1, type_.bitwidth - 1 - exponent_bits
    if isinstance(magnitude, float) and not math.isfinite(magnitude):
        exponent, significand = max_exponent, (3 if math.isnan(magnitude) else 2) << (fraction_bits - 1)
    elif not magnitude:
        return 0
    else:
        exact = Fraction(magnitude)
        power = exact.numerator.bit_length() - exact.denominator.bit_length()
        power = max(power - (exact < Fraction(2) ** power), 1 - max_exponent // 2)
        significand = round(exact / Fraction(2) ** (power - fraction_bits))
        if significand >> (fraction_bits + 1):
            power, significand = power + 1, significand >> 1
        exponent = power + max_exponent // 2 if significand >> fraction_bits else 0
    return exponent << stored_bits | significand & ((1 << stored_bits) - 1)


def to_bits(value: float, type_: AnyFloat) -> int:
    if isinstance(value, ExactFloat):
        return value.bits
    if _is_wide(type_):
        return (math.copysign(1, value) < 0) << (type_.bitwidth - 1) | _encode_wide_magnitude(abs(value), type_)
    return int.from_bytes(type_.pack((type_.round(value),)), "little")


def from_bits(bits: int, type_: AnyFloat) -> float:
    if not _is_wide(type_):
        value: float = type_.unpack(bits.to_bytes(type_.size, "little"), 1)[0]
        return ExactFloat.from_value_and_bits(value, bits) if math.isnan(value) else value
    try:
        value = float(_decode_wide_magnitude(bits, type_))
    except OverflowError:
        value = math.inf
    return ExactFloat.from_value_and_bits(-value if bits >> (type_.bitwidth - 1) else value, bits)


def _compute_decimal_digits(magnitude: Fraction, precision: int) -> tuple[str, int]:
    """Return the digits and a power of ten.

    Like LLVM, first truncate by an estimate from the bit length, then round.
    """
    binary_exponent = magnitude.denominator.bit_length() - 1
    number, power = magnitude.numerator * 5**binary_exponent, -binary_exponent
    truncated_digits = max(0, (number.bit_length() - (precision * 196 + 58) // 59) * 59 // 196)
    number, power = number // 10**truncated_digits, power + truncated_digits
    if (excess := len(str(number)) - precision) > 0:
        number, power = (number // 10 ** (excess - 1) + 5) // 10, power + excess
    digits = str(number).rstrip("0")
    return digits, power + len(str(number)) - len(digits)


def _format_short(magnitude: Fraction) -> str:
    digits, power = _compute_decimal_digits(magnitude, _SHORT_DIGITS) if magnitude else ("0", 0)
    return f"{digits[0]}.{digits[1:].ljust(_SHORT_DIGITS, '0')}e{power + len(digits) - 1:+03d}"


def _format_full_precision(magnitude: Fraction, precision: int) -> str | None:
    """Return None for an integral value, which would parse as an integer literal."""
    digits, power = _compute_decimal_digits(magnitude, precision)
    leading_power = power + len(digits) - 1
    if power > _MAX_PADDING or leading_power >= precision or leading_power < -_MAX_PADDING:
        return f"{digits[0]}.{digits[1:] or '0'}E{leading_power:+d}"
    if power >= 0:
        return None
    return (
        f"{digits[: leading_power + 1]}.{digits[leading_power + 1 :]}"
        if leading_power >= 0
        else f"0.{'0' * (-leading_power - 1)}{digits}"
    )


@cache_per_job
def format_bits(bits: int, type_: AnyFloat) -> str:
    """Format with six digits if that round-trips, else with the full precision of `type_`, else in hexadecimal."""
    value = from_bits(bits, type_)
    magnitude = _decode_wide_magnitude(bits, type_) if _is_wide(type_) else abs(value)
    if isinstance(magnitude, Fraction) or math.isfinite(magnitude):
        sign, exact = "-" if math.copysign(1, value) < 0 else "", Fraction(magnitude)
        short = _format_short(exact)
        if _is_wide(type_):
            round_trips = _decode_wide_magnitude(_encode_wide_magnitude(Fraction(short), type_), type_) == exact
        else:
            round_trips = type_.round(float(short)) == magnitude
        if (
            text := short
            if round_trips
            else _format_full_precision(exact, 2 + (_get_field_widths(type_)[1] + 1) * 59 // 196)
        ):
            return sign + text
    return f"0x{bits:X}"


def format_float(value: float, type_: AnyFloat) -> str:
    return format_bits(to_bits(value, type_), type_)
