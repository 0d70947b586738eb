"""Rules for integer arithmetic in `arith`, `math` and `affine`."""

import operator
from collections.abc import Callable
from typing import NamedTuple

from xdsl.dialects import affine, arith
from xdsl.ir import Operation, SSAValue

from accforge.analysis.equivalence import COMMUTATIVE_OPS
from accforge.passes.optimize.patterns.constants import (
    as_signed,
    get_integer_width,
    get_signed_constant,
    get_unsigned_constant,
    is_constant,
)
from accforge.passes.optimize.patterns.rewriter import PatternRewriter
from accforge.passes.optimize.patterns.rules import FoldResult, get_defining_operands, register_fold, register_pattern


def _divide_truncating(a: int, b: int) -> int:
    """Rounded toward zero."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _divide_ceiling(a: int, b: int) -> int:
    return -(-a // b)


class _BinaryRule(NamedTuple):
    get_constant: Callable[[SSAValue], int | None]
    compute: Callable[[int, int], int]
    # The right identity and the right absorbing element.
    identity: int | None = None
    absorbing: int | None = None


_ARITHMETIC = {
    "arith.addi": _BinaryRule(get_signed_constant, operator.add, 0),
    "arith.subi": _BinaryRule(get_signed_constant, operator.sub, 0),
    "arith.muli": _BinaryRule(get_unsigned_constant, operator.mul, 1, 0),
    "arith.andi": _BinaryRule(get_signed_constant, operator.and_, -1, 0),
    "arith.ori": _BinaryRule(get_signed_constant, operator.or_, 0, -1),
    "arith.xori": _BinaryRule(get_signed_constant, operator.xor, 0),
}
_MIN_MAX = {
    "arith.maxsi": _BinaryRule(get_signed_constant, max),
    "arith.minsi": _BinaryRule(get_signed_constant, min),
    "arith.maxui": _BinaryRule(get_unsigned_constant, max),
    "arith.minui": _BinaryRule(get_unsigned_constant, min),
}
_DIVISIONS = {
    "arith.divsi": _BinaryRule(get_signed_constant, _divide_truncating, 1),
    "arith.divui": _BinaryRule(get_unsigned_constant, operator.floordiv, 1),
    "arith.ceildivsi": _BinaryRule(get_signed_constant, _divide_ceiling, 1),
    "arith.ceildivui": _BinaryRule(get_unsigned_constant, _divide_ceiling, 1),
    "arith.floordivsi": _BinaryRule(get_signed_constant, operator.floordiv, 1),
    "arith.remsi": _BinaryRule(get_signed_constant, lambda a, b: a - b * _divide_truncating(a, b)),
    "arith.remui": _BinaryRule(get_unsigned_constant, operator.mod),
}
_SHIFTS = {
    "arith.shli": _BinaryRule(get_signed_constant, operator.lshift, 0),
    "arith.shrsi": _BinaryRule(get_signed_constant, operator.rshift, 0),
    "arith.shrui": _BinaryRule(get_unsigned_constant, operator.rshift, 0),
}
_BINARY = _ARITHMETIC | _MIN_MAX | _DIVISIONS | _SHIFTS


def get_value_range(get_constant: Callable[[SSAValue], int | None], width: int) -> tuple[int, int]:
    """Return the range of values that `get_signed_constant` or `get_unsigned_constant` can return for `width`."""
    min_value = -(1 << width - 1) if get_constant is get_signed_constant else 0
    return min_value, min_value + (1 << width) - 1


@register_fold(*_BINARY)
def _fold_binary(op: Operation) -> FoldResult:
    rule, (lhs, rhs), width = _BINARY[op.name], op.operands, get_integer_width(op.results[0].type)
    a, b = rule.get_constant(lhs), rule.get_constant(rhs)
    if b is None:
        return None
    if b in (rule.identity, rule.absorbing):
        return lhs if b == rule.identity else rhs
    if a is None or (op.name in _SHIFTS and not 0 <= b < width) or (op.name in _DIVISIONS and b == 0):
        return None
    result = rule.compute(a, b)
    overflows = (
        op.name in _DIVISIONS and rule.get_constant is get_signed_constant and result != as_signed(result, width)
    )
    return None if overflows else result


@register_fold(*_MIN_MAX)
def _fold_min_max_with_limit(op: Operation) -> FoldResult:
    rule, (lhs, rhs) = _MIN_MAX[op.name], op.operands
    if (bound := rule.get_constant(rhs)) is None or bound not in (
        limits := get_value_range(rule.get_constant, get_integer_width(rhs.type))
    ):
        return None
    return rhs if bound == rule.compute(*limits) else lhs


@register_fold("arith.andi", "arith.ori", "arith.subi", "arith.xori", *_MIN_MAX)
def _fold_equal_operands(op: Operation) -> FoldResult:
    lhs, rhs = op.operands
    if lhs is not rhs:
        return None
    return 0 if op.name in ("arith.subi", "arith.xori") else lhs


@register_fold("arith.remsi", "arith.remui")
def _fold_remainder_by_one(op: Operation) -> FoldResult:
    return 0 if get_unsigned_constant(op.operands[1]) == 1 else None


def _get_other_operand(pair: tuple[SSAValue, ...], operand: SSAValue) -> SSAValue | None:
    return pair[pair[0] is operand] if operand in pair else None


@register_fold("arith.addi")
def _fold_add_of_sub(op: arith.AddiOp) -> FoldResult:
    """(a - b) + b"""
    for difference, addend in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        if (inner := get_defining_operands(difference, "arith.subi")) and inner[1] is addend:
            return inner[0]
    return None


@register_fold("arith.subi")
def _fold_sub_cancellation(op: arith.SubiOp) -> FoldResult:
    """(a + b) - b, and a - (a - b)"""
    if (inner := get_defining_operands(op.rhs, "arith.subi")) and inner[0] is op.lhs:
        return inner[1]
    return _get_other_operand(get_defining_operands(op.lhs, "arith.addi"), op.rhs)


@register_fold("arith.xori")
def _fold_double_xor(op: arith.XOrIOp) -> FoldResult:
    return _get_other_operand(get_defining_operands(op.lhs, op.name), op.rhs) or _get_other_operand(
        get_defining_operands(op.rhs, op.name), op.lhs
    )


@register_fold("arith.andi")
def _fold_redundant_and(op: arith.AndIOp) -> FoldResult:
    """(a & b) & b, and a & ~a"""
    for operand, other in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        if other in get_defining_operands(operand, op.name):
            return operand
        if match_bitwise_not(operand) is other:
            return 0
    return None


def match_bitwise_not(value: SSAValue) -> SSAValue | None:
    """`x`, if `value` is `x` with each bit flipped."""
    inner = get_defining_operands(value, "arith.xori")
    return inner[0] if inner and get_signed_constant(inner[1]) == -1 else None


@register_fold("arith.addui_extended", "arith.mului_extended", "arith.mulsi_extended")
def _fold_extended_arithmetic(op: Operation) -> tuple[int, int] | None:
    a, b = map(get_signed_constant if op.name == "arith.mulsi_extended" else get_unsigned_constant, op.operands)
    if a is None or b is None:
        return None
    full_result = a + b if op.name == "arith.addui_extended" else a * b
    return full_result, full_result >> get_integer_width(op.operands[0].type)


@register_fold("math.absi", "math.ctlz", "math.cttz", "math.ctpop")
def _fold_bit_function(op: Operation) -> FoldResult:
    if (bits := get_unsigned_constant(op.operands[0])) is None:
        return None
    width = get_integer_width(op.operands[0].type)
    return {
        "math.absi": abs(as_signed(bits, width)),
        "math.ctlz": width - bits.bit_length(),
        "math.cttz": (bits & -bits).bit_length() - 1 if bits else width,
        "math.ctpop": bits.bit_count(),
    }[op.name]


@register_fold("math.ipowi")
def _fold_power(op: Operation) -> FoldResult:
    base, exponent = map(get_signed_constant, op.operands)
    if base is None or exponent is None or (exponent < 0 and base == 0):
        return None
    return 0 if exponent < 0 and abs(base) > 1 else pow(base, abs(exponent), 1 << get_integer_width(op.results[0].type))


@register_fold("affine.apply")
def _fold_affine_apply(op: affine.ApplyOp) -> FoldResult:
    numbers = [number for value in op.operands if (number := get_signed_constant(value)) is not None]
    if len(numbers) < len(op.operands):
        return None
    dimensions = op.map.data.num_dims
    try:
        return op.map.data.eval(numbers[:dimensions], numbers[dimensions:])[0]
    except ZeroDivisionError:
        return None


@register_pattern(*COMMUTATIVE_OPS)
def simplify_constant_on_the_right(op: Operation, rewriter: PatternRewriter) -> None:
    lhs, rhs = op.operands
    if is_constant(lhs) and not is_constant(rhs):
        rewriter.set_operands(op, [rhs, lhs])


def _match_constant_offset(value: SSAValue) -> tuple[int, SSAValue, int] | None:
    """`value` as sign * x + offset."""
    if not (operands := get_defining_operands(value, "arith.addi", "arith.subi")):
        return None
    (lhs, rhs), sign = operands, 1 if isinstance(value.owner, arith.AddiOp) else -1
    if (offset := get_signed_constant(rhs)) is not None:
        return 1, lhs, sign * offset
    return None if (offset := get_signed_constant(lhs)) is None else (sign, rhs, offset)


# The two patterns below drop overflow flags: the combined constant may wrap where neither step did.


@register_pattern("arith.addi", "arith.subi")
def simplify_chained_offsets(op: arith.AddiOp | arith.SubiOp, rewriter: PatternRewriter) -> None:
    if (outer := _match_constant_offset(op.result)) is None or (inner := _match_constant_offset(outer[1])) is None:
        return
    sign, source, offset = outer[0] * inner[0], inner[1], outer[0] * inner[2] + outer[2]
    only_subtracts = outer[0] > 0 and isinstance(op, arith.SubiOp) and isinstance(outer[1].owner, arith.SubiOp)
    if sign < 0:
        rewriter.replace_with_new_op(op, arith.SubiOp(rewriter.emit_constant(offset, source.type, op), source))
    elif only_subtracts:
        rewriter.replace_with_new_op(op, arith.SubiOp(source, rewriter.emit_constant(-offset, source.type, op)))
    else:
        rewriter.replace_with_new_op(op, arith.AddiOp(source, rewriter.emit_constant(offset, source.type, op)))


@register_pattern("arith.muli")
def simplify_chained_factors(op: arith.MuliOp, rewriter: PatternRewriter) -> None:
    if (
        (inner := get_defining_operands(op.lhs, op.name))
        and (a := get_signed_constant(inner[1]))
        and (b := get_signed_constant(op.rhs))
    ):
        rewriter.replace_with_new_op(op, arith.MuliOp(inner[0], rewriter.emit_constant(a * b, op.result.type, op)))


@register_pattern("arith.addi")
def simplify_added_negation(op: arith.AddiOp, rewriter: PatternRewriter) -> None:
    """a + b * -1"""
    for addend, product in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        if (factors := get_defining_operands(product, "arith.muli")) and get_signed_constant(factors[1]) == -1:
            rewriter.replace_with_new_op(op, arith.SubiOp(addend, factors[0]))
            return
