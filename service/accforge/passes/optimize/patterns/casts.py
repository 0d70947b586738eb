"""Rules for the casts in `arith` and `builtin`."""

import math
from typing import Any

from xdsl.dialects.builtin import IndexType
from xdsl.ir import Operation, SSAValue

from accforge.ir.asm.floats import from_bits, to_bits
from accforge.passes.optimize.patterns.constants import (
    can_hold_constant,
    get_float_constant,
    get_integer_width,
    get_signed_constant,
    get_unsigned_constant,
    is_foldable_float,
    round_to_type,
)
from accforge.passes.optimize.patterns.integers import get_value_range
from accforge.passes.optimize.patterns.rewriter import PatternRewriter
from accforge.passes.optimize.patterns.rules import (
    FoldResult,
    get_defining_op,
    get_defining_operands,
    register_fold,
    register_pattern,
)

_EXTENSIONS = ("arith.extsi", "arith.extui")


@register_fold("arith.extsi", "arith.trunci", "arith.index_cast", "arith.sitofp")
def _fold_signed_cast(op: Operation) -> FoldResult:
    return get_signed_constant(op.operands[0])


@register_fold("arith.extui", "arith.index_castui", "arith.uitofp")
def _fold_unsigned_cast(op: Operation) -> FoldResult:
    return get_unsigned_constant(op.operands[0])


@register_fold("arith.fptosi", "arith.fptoui")
def _fold_float_to_integer(op: Operation) -> FoldResult:
    number, width = get_float_constant(op.operands[0]), get_integer_width(op.results[0].type)
    if number is None or not math.isfinite(number) or not width:
        return None
    min_value, max_value = get_value_range(
        get_signed_constant if op.name == "arith.fptosi" else get_unsigned_constant, width
    )
    return int(number) if min_value <= int(number) <= max_value else None


@register_fold("arith.extf", "arith.truncf")
def _fold_float_cast(op: Operation) -> FoldResult:
    """As in MLIR, only a value that the new type holds exactly, so the rounding mode does not matter."""
    number, type_ = get_float_constant(op.operands[0]), op.results[0].type
    return (
        number if number is not None and is_foldable_float(type_) and round_to_type(number, type_) == number else None
    )


@register_fold("arith.bitcast")
def _fold_bitcast(op: Operation) -> FoldResult:
    source = op.operands[0]
    source_type: Any = source.type
    type_: Any = op.results[0].type
    if source_type == type_:
        return source
    bits = (
        get_unsigned_constant(source)
        if (number := get_float_constant(source)) is None
        else to_bits(number, source_type)
    )
    if bits is None or not can_hold_constant(type_):
        return None
    return bits if get_integer_width(type_) else from_bits(bits, type_)


@register_fold("arith.index_cast", "arith.index_castui")
def _fold_index_cast_round_trip(op: Operation) -> FoldResult:
    """Applies only if the intermediate type loses no bits."""
    intermediate = op.operands[0]
    inner = get_defining_operands(intermediate, op.name)
    return inner[0] if inner and 0 < get_integer_width(inner[0].type) <= get_integer_width(intermediate.type) else None


@register_fold("arith.trunci", "arith.truncf")
def _fold_truncated_extension(op: Operation) -> FoldResult:
    return next(iter(get_defining_operands(op.operands[0], *_EXTENSIONS, "arith.extf")), None)


@register_fold("builtin.unrealized_conversion_cast")
def _fold_conversion_round_trip(op: Operation) -> tuple[SSAValue, ...] | None:
    inputs = tuple(op.operands)
    if tuple(op.operand_types) == tuple(op.result_types):
        return inputs
    inner = get_defining_op(inputs[0], op.name) if inputs else None
    is_round_trip = inner is not None and tuple(inner.results) == inputs and len(inner.operands) == len(op.results)
    return tuple(inner.operands) if inner is not None and is_round_trip else None


def _replace_with_cast(op: Operation, prototype: Operation, rewriter: PatternRewriter) -> None:
    """Replace `op` by a cast with the class and the operand of `prototype`."""
    rewriter.replace_with_new_op(op, type(prototype).create(operands=prototype.operands, result_types=op.result_types))


@register_pattern(*_EXTENSIONS, "arith.trunci", "arith.bitcast")
def simplify_chained_casts(op: Operation, rewriter: PatternRewriter) -> None:
    intermediate = op.operands[0]
    absorbing = _EXTENSIONS if op.name == "arith.extsi" else (op.name,)
    if (inner := get_defining_op(intermediate, *absorbing)) is not None:
        _replace_with_cast(op, inner, rewriter)
    elif op.name == "arith.trunci" and (inner := get_defining_op(intermediate, *_EXTENSIONS)) is not None:
        source_width, result_width = get_integer_width(inner.operands[0].type), get_integer_width(op.results[0].type)
        if source_width > result_width:
            rewriter.set_operands(op, inner.operands)
        elif source_width < result_width:
            _replace_with_cast(op, inner, rewriter)


@register_pattern("arith.index_cast", "arith.index_castui")
def simplify_extended_index(op: Operation, rewriter: PatternRewriter) -> None:
    source = get_defining_operands(op.operands[0], "arith.extsi" if op.name == "arith.index_cast" else "arith.extui")
    if source and isinstance(op.results[0].type, IndexType):
        rewriter.set_operands(op, source)
