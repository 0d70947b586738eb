"""Rules for floating point in `arith`, `math` and `complex`. None of them relies on a fast-math flag.

A double has more than twice the digits of the narrower types, so rounding its sum, product, quotient or root
once more gives their own correctly rounded result.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction

from xdsl.dialects.builtin import ArrayAttr, FloatAttr
from xdsl.ir import Operation

from accforge.passes.optimize.patterns.constants import get_float_constant
from accforge.passes.optimize.patterns.rewriter import PatternRewriter
from accforge.passes.optimize.patterns.rules import (
    FoldResult,
    get_defining_op,
    get_defining_operands,
    register_fold,
    register_pattern,
)


def _divide_floats(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _get_signed_zero_key(number: float) -> tuple[float, float]:
    """Return a sort key that orders -0.0 before 0.0."""
    return number, math.copysign(1, number)


def _create_rounding_function(rounding: Callable[[float], int]) -> Callable[[float], float]:
    return lambda number: math.copysign(rounding(number), number) if math.isfinite(number) else number


# For each op: its function and its right identity.
_BINARY: dict[str, tuple[Callable[[float, float], float], float | None]] = {
    "arith.addf": (operator.add, -0.0),
    "arith.subf": (operator.sub, 0.0),
    "arith.mulf": (operator.mul, 1.0),
    "arith.divf": (_divide_floats, 1.0),
    "arith.remf": (lambda a, b: math.fmod(a, b) if b and math.isfinite(a) else math.nan, None),
    "arith.maximumf": (lambda a, b: max(a, b, key=_get_signed_zero_key), -math.inf),
    "arith.minimumf": (lambda a, b: min(a, b, key=_get_signed_zero_key), math.inf),
    "arith.maxnumf": (lambda a, b: max(a, b, key=_get_signed_zero_key), None),
    "arith.minnumf": (lambda a, b: min(a, b, key=_get_signed_zero_key), None),
}
_IGNORE_NAN = ("arith.maxnumf", "arith.minnumf")
_EXACT_FUNCTIONS: dict[str, Callable[..., float]] = {
    "arith.negf": operator.neg,
    "math.absf": abs,
    "math.copysign": math.copysign,
    "math.ceil": _create_rounding_function(math.ceil),
    "math.floor": _create_rounding_function(math.floor),
    "math.trunc": _create_rounding_function(math.trunc),
    "math.roundeven": _create_rounding_function(round),
    "math.round": _create_rounding_function(lambda number: math.floor(abs(Fraction(number)) + Fraction(1, 2))),
}
_LIBM_NAMES = (
    "sqrt exp exp2 expm1 log log2 log10 log1p erf erfc "
    "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh"
)
_LIBM_FUNCTIONS: dict[str, Callable[..., float]] = {
    "math.powf": math.pow,
    **{f"math.{name}": getattr(math, name) for name in _LIBM_NAMES.split()},
}
_CLASSIFIERS = {"math.isnan": math.isnan, "math.isinf": math.isinf, "math.isfinite": math.isfinite}


@register_fold(*_BINARY)
def _fold_binary(op: Operation) -> FoldResult:
    (compute, identity), (lhs, rhs) = _BINARY[op.name], op.operands
    a, b = get_float_constant(lhs), get_float_constant(rhs)
    if b is None:
        return None
    if identity is not None and _get_signed_zero_key(b) == _get_signed_zero_key(identity):
        return lhs
    if math.isnan(b) and op.name in _IGNORE_NAN:
        return lhs
    if a is None:
        return None
    if math.isnan(a) or math.isnan(b):
        return lhs if math.isnan(a) and op.name not in _IGNORE_NAN else rhs
    result = compute(a, b)
    # The sign of a NaN that the host generates depends on its processor.
    return math.nan if math.isnan(result) else result


@register_fold("arith.maximumf", "arith.minimumf", *_IGNORE_NAN)
def _fold_equal_operands(op: Operation) -> FoldResult:
    return op.operands[0] if op.operands[0] is op.operands[1] else None


@register_fold(*_EXACT_FUNCTIONS, *_LIBM_FUNCTIONS)
def _fold_math_function(op: Operation) -> FoldResult:
    """Arguments outside the function's domain are not folded."""
    arguments = [get_float_constant(value) for value in op.operands]
    if None in arguments:
        return None
    if op.name in _LIBM_FUNCTIONS and op.results[0].type.name not in ("f32", "f64"):
        return None
    try:
        return (_EXACT_FUNCTIONS.get(op.name) or _LIBM_FUNCTIONS[op.name])(*arguments)
    except ValueError, OverflowError:
        return None


@register_fold(*_CLASSIFIERS)
def _fold_classification(op: Operation) -> FoldResult:
    return None if (number := get_float_constant(op.operands[0])) is None else _CLASSIFIERS[op.name](number)


@register_fold("arith.negf", "complex.neg", "complex.conj")
def _fold_involution(op: Operation) -> FoldResult:
    return next(iter(get_defining_operands(op.operands[0], op.name)), None)


@register_pattern("arith.mulf", "arith.divf")
def simplify_negated_factors(op: Operation, rewriter: PatternRewriter) -> None:
    sources = [source for value in op.operands for source in get_defining_operands(value, "arith.negf")]
    if len(sources) == 2:
        rewriter.set_operands(op, sources)


@register_fold("complex.re", "complex.im")
def _fold_complex_part(op: Operation) -> FoldResult:
    index, complex_value = op.name == "complex.im", op.operands[0]
    if parts := get_defining_operands(complex_value, "complex.create"):
        return parts[index]
    constant = get_defining_op(complex_value, "complex.constant")
    numbers = None if constant is None else constant.properties["value"]
    part = numbers.data[index] if isinstance(numbers, ArrayAttr) else None
    return part.value.data if isinstance(part, FloatAttr) else None


@register_fold("complex.create")
def _fold_complex_create(op: Operation) -> FoldResult:
    complex_value = get_defining_operands(op.operands[0], "complex.re")
    return (
        complex_value[0]
        if complex_value and complex_value == get_defining_operands(op.operands[1], "complex.im")
        else None
    )
