"""Rules for `arith.cmpi`, `arith.cmpf` and `arith.select`."""

import math
import operator
from collections.abc import Callable

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerAttr, IntegerType, i1, i64

from accforge.passes.optimize.patterns.constants import (
    Number,
    get_float_constant,
    get_signed_constant,
    get_unsigned_constant,
    is_constant,
)
from accforge.passes.optimize.patterns.integers import match_bitwise_not
from accforge.passes.optimize.patterns.rewriter import PatternRewriter
from accforge.passes.optimize.patterns.rules import (
    FoldResult,
    get_defining_op,
    get_defining_operands,
    register_fold,
    register_pattern,
)

_RELATIONS: dict[str, Callable[[Number, Number], bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
_SWAPPED_RELATIONS = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_INVERTED_RELATIONS = {"eq": "ne", "ne": "eq", "lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}


def _split_predicate(op: arith.CmpiOp) -> tuple[str, str]:
    """The signedness, "s", "u" or "", and the relation."""
    name = arith.CMPI_COMPARISON_OPERATIONS[op.predicate.value.data]
    return name[:-2], name[-2:]


@register_fold("arith.cmpi")
def _fold_cmpi(op: arith.CmpiOp) -> FoldResult:
    signedness, relation = _split_predicate(op)
    if op.lhs is op.rhs:
        return _RELATIONS[relation](0, 0)
    a, b = map(get_unsigned_constant if signedness == "u" else get_signed_constant, op.operands)
    return None if a is None or b is None else _RELATIONS[relation](a, b)


@register_fold("arith.cmpi")
def _fold_boolean_comparison(op: arith.CmpiOp) -> FoldResult:
    """b != 0 and b == true"""
    _, relation = _split_predicate(op)
    if relation == "ne" and get_signed_constant(op.rhs) == 0:
        (source,) = get_defining_operands(op.lhs, "arith.extsi", "arith.extui") or (op.lhs,)
        return source if source.type == i1 else None
    return op.lhs if relation == "eq" and op.lhs.type == i1 and get_signed_constant(op.rhs) else None


@register_pattern("arith.cmpi")
def simplify_compared_constant_on_the_right(op: arith.CmpiOp, rewriter: PatternRewriter) -> None:
    if is_constant(op.lhs) and not is_constant(op.rhs):
        signedness, relation = _split_predicate(op)
        swapped = arith.CMPI_COMPARISON_OPERATIONS.index(signedness + _SWAPPED_RELATIONS[relation])
        op.properties["predicate"] = IntegerAttr(swapped, i64)
        rewriter.set_operands(op, [op.rhs, op.lhs])


@register_pattern("arith.cmpi")
def simplify_compared_extensions(op: arith.CmpiOp, rewriter: PatternRewriter) -> None:
    for extension in ("arith.extsi", "arith.extui"):
        sources = get_defining_operands(op.lhs, extension) + get_defining_operands(op.rhs, extension)
        if len(sources) == 2 and sources[0].type == sources[1].type and not _split_predicate(op)[0]:
            rewriter.set_operands(op, sources)
            return


@register_pattern("arith.xori")
def simplify_negated_comparison(op: arith.XOrIOp, rewriter: PatternRewriter) -> None:
    if (source := match_bitwise_not(op.result)) is not None and isinstance(comparison := source.owner, arith.CmpiOp):
        signedness, relation = _split_predicate(comparison)
        rewriter.replace_with_new_op(
            op, arith.CmpiOp(comparison.lhs, comparison.rhs, signedness + _INVERTED_RELATIONS[relation])
        )


@register_fold("arith.cmpf")
def _fold_cmpf(op: arith.CmpfOp) -> FoldResult:
    predicate = arith.CMPF_COMPARISON_OPERATIONS[op.predicate.value.data]
    a, b = map(get_float_constant, op.operands)
    if any(number is not None and math.isnan(number) for number in (a, b)):
        return predicate == "true" or predicate.startswith("u")
    if a is None or b is None:
        return None
    relation = _RELATIONS.get(predicate[1:])
    return predicate in ("true", "ord") if relation is None else relation(a, b)


@register_fold("arith.select")
def _fold_select(op: arith.SelectOp) -> FoldResult:
    if op.lhs is op.rhs:
        return op.lhs
    if (condition := get_signed_constant(op.cond)) is not None:
        return op.lhs if condition else op.rhs
    if op.result.type == i1 and (get_unsigned_constant(op.lhs), get_unsigned_constant(op.rhs)) == (1, 0):
        return op.cond
    comparison = op.cond.owner
    if isinstance(comparison, arith.CmpiOp) and {*comparison.operands} == {op.lhs, op.rhs}:
        return {"eq": op.rhs, "ne": op.lhs}.get(_split_predicate(comparison)[1])
    return None


@register_pattern("arith.select")
def simplify_simpler_selection(op: arith.SelectOp, rewriter: PatternRewriter) -> None:
    """Look through a negated condition, and through a choice on the same condition."""
    if (condition := match_bitwise_not(op.cond)) is not None:
        rewriter.set_operands(op, [condition, op.rhs, op.lhs])
        return
    for index in (1, 2):
        inner = get_defining_op(op.operands[index], op.name)
        if inner is not None and inner.operands[0] is op.cond:
            rewriter.set_operand(op, index, inner.operands[index])


@register_pattern("arith.select")
def simplify_selected_bit(op: arith.SelectOp, rewriter: PatternRewriter) -> None:
    choices, type_ = (get_unsigned_constant(op.lhs), get_unsigned_constant(op.rhs)), op.result.type
    if choices in ((1, 0), (0, 1)) and isinstance(type_, IntegerType):
        bit = (
            op.cond if choices[0] else rewriter.emit_value(arith.XOrIOp(op.cond, rewriter.emit_constant(1, i1, op)), op)
        )
        rewriter.replace(op, [bit if type_ == i1 else rewriter.emit_value(arith.ExtUIOp(bit, type_), op)])
