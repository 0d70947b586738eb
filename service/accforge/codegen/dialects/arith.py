"""The `arith` dialect."""

from collections.abc import Callable

from xdsl.dialects import arith, builtin
from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.ir import Attribute, Operation

from accforge.codegen.emitter import OPS, Emitter, layout_of
from accforge.codegen.scalars import (
    as_signed,
    as_unsigned,
    format_float_literal,
    format_integer_literal,
    format_libm_call,
    get_bit_width,
    get_float_type_name,
    round_to_type,
    wrap_integer,
)

BinaryFormatter = Callable[[Attribute, str, str], str]
SignednessCast = Callable[[Attribute, str], str]


def _make_integer_op(cast: SignednessCast, template: str) -> BinaryFormatter:
    return lambda type_, a, b: wrap_integer(type_, template.format(a=cast(type_, a), b=cast(type_, b)))


def _format_signed_remainder(type_: Attribute, a: str, b: str) -> str:
    # The smallest integer modulo -1 overflows in C++.
    guard = "" if b[0].isdigit() else "{b} == -1 ? 0 : "
    return _make_integer_op(as_signed, guard + "{a} % {b}")(type_, a, b)


def _make_shift_op(cast: SignednessCast, operator: str) -> BinaryFormatter:
    # An out-of-range shift amount gives poison in MLIR but undefined behaviour in C++.
    return lambda t, a, b: wrap_integer(t, f"{cast(t, a)} {operator} ({b} & {31 if get_bit_width(t) <= 32 else 63})")


def _make_bitwise_op(operator: str) -> BinaryFormatter:
    return lambda _, a, b: f"{a} {operator} {b}"


def _make_min_max_op(cast: SignednessCast, operator: str) -> BinaryFormatter:
    return lambda type_, a, b: f"{cast(type_, a)} {operator} {cast(type_, b)} ? {a} : {b}"


def _make_float_op(template: str) -> BinaryFormatter:
    return lambda type_, a, b: round_to_type(type_, template.format(a=a, b=b))


def _make_libm_op(name: str) -> BinaryFormatter:
    return lambda type_, a, b: format_libm_call(name, type_, a, b)


# Keyed by op name without the dialect prefix. Reductions and atomics combine values through this table too.
BINARY_FORMATTERS: dict[str, BinaryFormatter] = {
    "addi": _make_integer_op(as_unsigned, "{a} + {b}"),
    "subi": _make_integer_op(as_unsigned, "{a} - {b}"),
    "muli": _make_integer_op(as_unsigned, "{a} * {b}"),
    "divui": _make_integer_op(as_unsigned, "{a} / {b}"),
    "remui": _make_integer_op(as_unsigned, "{a} % {b}"),
    "ceildivui": _make_integer_op(as_unsigned, "{a} / {b} + ({a} % {b} != 0)"),
    "divsi": _make_integer_op(as_signed, "{a} / {b}"),
    "remsi": _format_signed_remainder,
    "ceildivsi": _make_integer_op(as_signed, "af_ceil_div({a}, {b})"),
    "floordivsi": _make_integer_op(as_signed, "af_floor_div({a}, {b})"),
    "andi": _make_bitwise_op("&"),
    "ori": _make_bitwise_op("|"),
    "xori": _make_bitwise_op("^"),
    "shli": _make_shift_op(as_unsigned, "<<"),
    "shrui": _make_shift_op(as_unsigned, ">>"),
    "shrsi": _make_shift_op(as_signed, ">>"),
    "minsi": _make_min_max_op(as_signed, "<"),
    "maxsi": _make_min_max_op(as_signed, ">"),
    "minui": _make_min_max_op(as_unsigned, "<"),
    "maxui": _make_min_max_op(as_unsigned, ">"),
    "addf": _make_float_op("{a} + {b}"),
    "subf": _make_float_op("{a} - {b}"),
    "mulf": _make_float_op("af_product({a}, {b})"),
    "divf": _make_float_op("{a} / {b}"),
    "remf": _make_libm_op("fmod"),
    "minnumf": _make_libm_op("fmin"),
    "maxnumf": _make_libm_op("fmax"),
    "minimumf": lambda _, a, b: f"af_minimum({a}, {b})",
    "maximumf": lambda _, a, b: f"af_maximum({a}, {b})",
}

_NATIVE_OPERATORS = {"addi": "+", "subi": "-", "muli": "*", "mulf": "*"}


def _can_use_native_operator(op: Operation) -> bool:
    """Whether the flags of `op` permit the C++ operator: `nsw` for integers, or `contract` for a float product."""
    type_ = op.results[0].type
    if isinstance(overflow := op.properties.get("overflowFlags"), arith.IntegerOverflowAttr):
        return "nsw" in overflow.data and get_bit_width(type_) in (32, 64)
    fastmath = op.properties.get("fastmath")
    is_native = type_ in (builtin.f32, builtin.f64)
    return is_native and isinstance(fastmath, arith.FastMathFlagsAttr) and "contract" in fastmath.data


def get_operand_type(out: Emitter, op: Operation) -> Attribute:
    """Return the type of the first operand. Raise unless it and the first result's type have C++ equivalents."""
    out.get_type(op.results[0].type)
    out.get_type(op.operands[0].type)
    return op.operands[0].type


@OPS.register(*(f"arith.{name}" for name in BINARY_FORMATTERS))
def _emit_binary_op(out: Emitter, op: Operation) -> None:
    name, type_ = op.name.removeprefix("arith."), get_operand_type(out, op)
    a, b = out.get_exprs(op.operands)
    use_native = name in _NATIVE_OPERATORS and _can_use_native_operator(op)
    out.define_value(
        op.results[0], f"{a} {_NATIVE_OPERATORS[name]} {b}" if use_native else BINARY_FORMATTERS[name](type_, a, b)
    )


@OPS.register("arith.constant")
def _emit_constant(out: Emitter, op: Operation) -> None:
    result, value = op.results[0], op.properties["value"]
    out.get_type(result.type)
    if isinstance(value, IntegerAttr):
        out.bind_expr(result, format_integer_literal(result.type, value.value.data))
    elif isinstance(value, FloatAttr):
        out.bind_expr(result, format_float_literal(result.type, value.value.data))
    else:
        raise out.create_unsupported_error(f"a constant of type '{result.type}' is not supported")


@OPS.register("ub.poison")
def _emit_poison(out: Emitter, op: Operation) -> None:
    out.define_value(op.results[0], "{}")


@OPS.register("arith.negf")
def _emit_negf(out: Emitter, op: Operation) -> None:
    out.define_value(op.results[0], round_to_type(get_operand_type(out, op), f"-{out.get_expr(op.operands[0])}"))


@OPS.register("arith.select")
def _emit_select(out: Emitter, op: Operation) -> None:
    out.define_value(op.results[0], "{} ? {} : {}".format(*out.get_exprs(op.operands)))


# In the order of MLIR's predicate numbers.
_ORDERINGS = ("<", "<=", ">", ">=")
_INTEGER_PREDICATES = [(as_signed, operator) for operator in ("==", "!=", *_ORDERINGS)] + [
    (as_unsigned, operator) for operator in _ORDERINGS
]
_FLOAT_PREDICATES = (
    *("false", "{a} == {b}", "{a} > {b}", "{a} >= {b}", "{a} < {b}", "{a} <= {b}"),
    *("{a} < {b} || {a} > {b}", "{a} == {a} && {b} == {b}", "!({a} < {b} || {a} > {b})"),
    *("!({a} <= {b})", "!({a} < {b})", "!({a} >= {b})", "!({a} > {b})"),
    *("{a} != {b}", "{a} != {a} || {b} != {b}", "true"),
)


@OPS.register("arith.cmpi")
def _emit_cmpi(out: Emitter, op: arith.CmpiOp) -> None:
    cast, operator = _INTEGER_PREDICATES[op.predicate.value.data]
    out.define_value(op.result, f" {operator} ".join(cast(op.lhs.type, text) for text in out.get_exprs(op.operands)))


@OPS.register("arith.cmpf")
def _emit_cmpf(out: Emitter, op: arith.CmpfOp) -> None:
    out.define_value(
        op.result, _FLOAT_PREDICATES[op.predicate.value.data].format(a=out.get_expr(op.lhs), b=out.get_expr(op.rhs))
    )


# (source type, target type, operand)
CASTS: dict[str, Callable[[Attribute, Attribute, str], str]] = {
    **dict.fromkeys(("extsi", "trunci", "index_cast"), lambda s, t, x: wrap_integer(t, as_signed(s, x))),
    **dict.fromkeys(("extui", "index_castui"), lambda s, t, x: wrap_integer(t, as_unsigned(s, x))),
    **dict.fromkeys(("extf", "truncf"), lambda s, t, x: f"{get_float_type_name(t)}(f64({x}))"),
    "sitofp": lambda s, t, x: f"{get_float_type_name(t)}({as_signed(s, x)})",
    "uitofp": lambda s, t, x: f"{get_float_type_name(t)}({as_unsigned(s, x)})",
    "fptosi": lambda s, t, x: wrap_integer(t, f"i{32 if get_bit_width(t) <= 32 else 64}({x})"),
    "fptoui": lambda s, t, x: wrap_integer(t, f"u{32 if get_bit_width(t) <= 32 else 64}({x})"),
}


@OPS.register(*(f"arith.{name}" for name in CASTS))
def _emit_cast(out: Emitter, op: Operation) -> None:
    mode = op.get_attr_or_prop("roundingmode")
    if mode is not None and not (isinstance(mode, IntegerAttr) and mode.value.data == 0):
        raise out.create_unsupported_error(f"rounding mode {mode} is not supported: only to_nearest_even is")
    source, result = get_operand_type(out, op), op.results[0]
    if isinstance(source, builtin.MemRefType):
        raise out.create_unsupported_error(f"'{op.name}' of a memref is not supported")
    if op.name == "arith.index_cast" and get_bit_width(source) == get_bit_width(result.type):
        out.alias_value(result, op.operands[0])
        return
    out.define_value(result, CASTS[op.name.removeprefix("arith.")](source, result.type, out.get_expr(op.operands[0])))


@OPS.register("arith.bitcast", "complex.bitcast", "builtin.unrealized_conversion_cast")
def _emit_bitcast(out: Emitter, op: Operation) -> None:
    if len(op.operands) != 1 or len(op.results) != 1:
        raise out.create_unsupported_error(f"'{op.name}' is supported only with one operand and one result")
    source, target = get_operand_type(out, op), op.results[0].type
    source_layout, target_layout = layout_of(source), layout_of(target)
    if source_layout is None or target_layout is None or source_layout.size != target_layout.size:
        raise out.create_unsupported_error(f"'{source}' cannot be read as '{target}': their sizes differ")
    out.define_value(op.results[0], f"af_bits<{out.get_type(op.results[0].type)}>({out.get_expr(op.operands[0])})")


@OPS.register("arith.addui_extended")
def _emit_add_extended(out: Emitter, op: Operation) -> None:
    (total, carry), type_ = op.results, get_operand_type(out, op)
    a, b = out.get_exprs(op.operands)
    out.define_value(total, BINARY_FORMATTERS["addi"](type_, a, b))
    out.define_value(carry, f"{as_unsigned(type_, out.get_expr(total))} < {as_unsigned(type_, a)}")


@OPS.register("arith.mului_extended", "arith.mulsi_extended")
def _emit_mul_extended(out: Emitter, op: Operation) -> None:
    type_, is_signed = get_operand_type(out, op), op.name == "arith.mulsi_extended"
    a, b = out.get_exprs(op.operands)
    x, y = ((as_signed if is_signed else as_unsigned)(type_, text) for text in (a, b))
    out.define_value(op.results[0], BINARY_FORMATTERS["muli"](type_, a, b))
    out.define_value(
        op.results[1],
        wrap_integer(type_, f"af_high_product({x}, {y}, {get_bit_width(type_)}, {str(is_signed).lower()})"),
    )
