"""The `math` and `complex` dialects."""

from collections.abc import Callable

from xdsl.dialects import builtin
from xdsl.dialects.builtin import ArrayAttr, ComplexType, FloatAttr
from xdsl.ir import Operation

from accforge.codegen.dialects.arith import get_operand_type
from accforge.codegen.emitter import OPS, Emitter
from accforge.codegen.scalars import (
    as_signed,
    as_unsigned,
    format_float_literal,
    format_libm_call,
    get_bit_width,
    round_to_type,
    wrap_integer,
)

_LIBM_OP_NAMES = """acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 floor
fma log log10 log1p log2 round sin sinh sqrt tan tanh trunc"""
# From the op's name to the name in C's math library.
LIBM = {name: name for name in _LIBM_OP_NAMES.split()} | {"absf": "fabs", "powf": "pow", "roundeven": "rint"}
_SMALLEST_NORMAL = {builtin.f16: 2.0**-14, builtin.f64: 2.0**-1022}

# (operand type, *operands)
_FORMULAS: dict[str, Callable[..., str]] = {
    "rsqrt": lambda t, x: round_to_type(t, f"1 / {format_libm_call('sqrt', t, x)}"),
    "clampf": lambda t, x, low, high: f"af_maximum(af_minimum({x}, {high}), {low})",
    "isnan": lambda t, x: f"{x} != {x}",
    "isinf": lambda t, x: f"{x} == {x} && {x} - {x} != 0",
    "isfinite": lambda t, x: f"{x} - {x} == 0",
    "isnormal": lambda t, x: f"{x} - {x} == 0 && fabs(f64({x})) >= {_SMALLEST_NORMAL.get(t, 2.0**-126)!r}",
    "absi": lambda t, x: wrap_integer(t, f"{as_signed(t, x)} < 0 ? 0 - {as_unsigned(t, x)} : {as_unsigned(t, x)}"),
    "ipowi": lambda t, x, n: wrap_integer(t, f"af_integer_power({as_signed(t, x)}, {as_signed(t, n)})"),
    "ctpop": lambda t, x: wrap_integer(t, f"af_count_ones({as_unsigned(t, x)})"),
    "ctlz": lambda t, x: wrap_integer(t, f"af_leading_zeros({as_unsigned(t, x)}) - {64 - get_bit_width(t)}"),
    "cttz": lambda t, x: wrap_integer(t, f"{x} ? af_count_ones(~u64({x}) & (u64({x}) - 1)) : {get_bit_width(t)}"),
}


@OPS.register(*(f"math.{name}" for name in (*LIBM, *_FORMULAS)))
def _emit_math_function(out: Emitter, op: Operation) -> None:
    name, type_, arguments = op.name.removeprefix("math."), get_operand_type(out, op), out.get_exprs(op.operands)
    out.define_value(
        op.results[0],
        format_libm_call(LIBM[name], type_, *arguments) if name in LIBM else _FORMULAS[name](type_, *arguments),
    )


@OPS.register("math.sincos")
def _emit_sincos(out: Emitter, op: Operation) -> None:
    for name, result in zip(("sin", "cos"), op.results, strict=True):
        out.define_value(result, format_libm_call(name, get_operand_type(out, op), out.get_expr(op.operands[0])))


@OPS.register("math.fpowi", "complex.powi")
def _emit_powi(out: Emitter, op: Operation) -> None:
    type_, (base, exponent) = get_operand_type(out, op), op.operands
    arguments = f"{out.get_expr(base)}, {as_signed(exponent.type, out.get_expr(exponent))}"
    if isinstance(type_, ComplexType):
        out.define_value(op.results[0], f"af_complex_powi({arguments})")
    else:
        out.define_value(
            op.results[0], round_to_type(type_, f"af_powi<{'f64' if type_ == builtin.f64 else 'f32'}>({arguments})")
        )


_COMPLEX_FORMULAS = {
    "create": "{type}{{{0}, {1}}}",
    "re": "{0}.re",
    "im": "{0}.im",
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "div": "af_complex_div({0}, {1})",
    "neg": "{type}{{-{0}.re, -{0}.im}}",
    "conj": "{type}{{{0}.re, -{0}.im}}",
    "eq": "{0}.re == {1}.re && {0}.im == {1}.im",
    "neq": "{0}.re != {1}.re || {0}.im != {1}.im",
    "abs": "{type}(hypot(f64({0}.re), f64({0}.im)))",
    "angle": "{type}(atan2(f64({0}.im), f64({0}.re)))",
}
_COMPLEX_FUNCTIONS = "atan2 cos exp expm1 log log1p pow rsqrt sign sin sqrt tan tanh".split()  # noqa: SIM905


@OPS.register(*(f"complex.{name}" for name in _COMPLEX_FORMULAS))
def _emit_complex_formula(out: Emitter, op: Operation) -> None:
    formula = _COMPLEX_FORMULAS[op.name.removeprefix("complex.")]
    out.define_value(op.results[0], formula.format(*out.get_exprs(op.operands), type=out.get_type(op.results[0].type)))


@OPS.register(*(f"complex.{name}" for name in _COMPLEX_FUNCTIONS))
def _emit_complex_function(out: Emitter, op: Operation) -> None:
    type_ = op.results[0].type
    assert isinstance(type_, ComplexType)
    arguments = ", ".join(f"{text}.as<f64>()" for text in out.get_exprs(op.operands))
    out.define_value(
        op.results[0], f"af_{op.name.replace('.', '_')}({arguments}).as<{out.get_type(type_.element_type)}>()"
    )


@OPS.register("complex.constant")
def _emit_complex_constant(out: Emitter, op: Operation) -> None:
    result, parts = op.results[0], op.properties["value"]
    name = out.get_type(result.type)
    assert isinstance(parts, ArrayAttr)
    literals = [format_float_literal(part.type, part.value.data) for part in parts if isinstance(part, FloatAttr)]
    out.define_value(result, f"{name}{{{', '.join(literals)}}}")
