"""Delinearize subscripts such as `i*n + j`, where `j` spans at most `n` values, so that each `i` has a separate row."""

from collections.abc import Mapping

from xdsl.dialects import acc, scf
from xdsl.ir import BlockArgument, SSAValue

from accforge.analysis.loop_values import LinearExpr, LoopValueAnalysis, ScaledTerm, add_scaled, get_varying_terms
from accforge.ir.builder import get_constant_int
from accforge.ir.dialects.acc.loops import get_inclusive_upper_bounds

# The first value of a variable, and the one just past its last.
_Range = tuple[LinearExpr, LinearExpr]


def find_constrained_variables(
    a: LinearExpr, b: LinearExpr, values: LoopValueAnalysis, variables: Mapping[SSAValue, object]
) -> set[SSAValue]:
    """Those of the loop's `variables` that must be equal in two iterations for the subscripts to be equal."""
    for term in get_varying_terms(a):
        row = term.variable if isinstance(term, ScaledTerm) else term
        if row not in variables or a[term] != b.get(term):
            continue
        stride: LinearExpr = {term.factor if isinstance(term, ScaledTerm) else None: abs(a[term])}
        columns_a, columns_b = (
            _compute_column_range(add_scaled(subscript, {term: a[term]}, -1), values) for subscript in (a, b)
        )
        if columns_a is None or columns_b is None or columns_a[1] != columns_b[1]:
            continue
        first, end = columns_a[1]
        slack = add_scaled(stride, add_scaled(end, first, -1), -1)
        if set(slack) == {None} and slack[None] >= 0:
            return {row, columns_a[0]} if columns_a[0] is columns_b[0] and a == b else {row}
    return set()


def _compute_column_range(remainder: LinearExpr, values: LoopValueAnalysis) -> tuple[SSAValue, _Range] | None:
    """If `remainder` is an induction variable plus an invariant, return that variable and the range of the sum."""
    terms = get_varying_terms(remainder)
    if len(terms) != 1 or not isinstance(column := terms[0], BlockArgument) or remainder[column] != 1:
        return None
    loop, is_inclusive = column.block.parent_op(), False
    if isinstance(loop, acc.LoopOp) and column.block is loop.region.first_block:
        lower, upper, step = (bounds[column.index] for bounds in (loop.lowerbound, loop.upperbound, loop.step))
        is_inclusive = get_inclusive_upper_bounds(loop)[column.index]
    elif isinstance(loop, scf.ForOp) and column.index == 0:
        lower, upper, step = loop.lb, loop.ub, loop.step
    else:
        return None
    offset = add_scaled(remainder, {column: 1}, -1)
    first = add_scaled(offset, values.get_linear_expr(lower), 1)
    end = add_scaled(add_scaled(offset, values.get_linear_expr(upper), 1), {None: int(is_inclusive)}, 1)
    is_invariant_range = (
        (get_constant_int(step) or 0) > 0 and not get_varying_terms(first) and not get_varying_terms(end)
    )
    return (column, (first, end)) if is_invariant_range else None
