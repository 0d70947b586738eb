"""Rules for `scf.for`, `scf.while` and `scf.parallel`.

A loop with attributes, such as `acc.par_dims`, is preserved unless its trip count is 0: they map it to threads.
"""

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue

from accforge.ir.dialects.acc.segments import SEGMENT_SIZES, create_i32_array
from accforge.passes.optimize.patterns.constants import get_signed_constant, get_unsigned_constant
from accforge.passes.optimize.patterns.rewriter import PatternRewriter, get_terminator, is_empty
from accforge.passes.optimize.patterns.rules import register_pattern

_Range = tuple[SSAValue, SSAValue, SSAValue]


def _compute_trip_count(loop: Operation, bounds: _Range) -> int | None:
    if bounds[0] is bounds[1]:
        return 0
    lower, upper, step = map(
        get_signed_constant if loop.get_attr_or_prop("unsignedCmp") is None else get_unsigned_constant, bounds
    )
    if lower is None or upper is None:
        return None
    if upper <= lower:
        return 0
    return None if step is None or step <= 0 else -((lower - upper) // step)


@register_pattern("scf.for")
def simplify_short_loop(op: scf.ForOp, rewriter: PatternRewriter) -> None:
    count, body = _compute_trip_count(op, (op.lb, op.ub, op.step)), op.body.block
    is_invariant = is_empty(body) and all(value.owner is not body for value in get_terminator(body).operands)
    if count == 0:
        rewriter.replace(op, op.iter_args)
    elif count and (is_invariant or (count == 1 and not op.attributes)):
        rewriter.replace_with_body(op, body, [op.lb, *op.iter_args])


@register_pattern("scf.for")
def simplify_needless_carried_values(op: scf.ForOp, rewriter: PatternRewriter) -> None:
    """Drop the carried values that never change, and those that nothing uses."""
    body, live_indices = op.body.block, []
    terminator, arguments = get_terminator(body), body.args[1:]
    for index, (initial, argument, result) in enumerate(zip(op.iter_args, arguments, op.results, strict=True)):
        if terminator.operands[index] in (argument, initial):
            rewriter.replace_uses([argument, result], [initial, initial])
        elif argument.first_use is not None or result.first_use is not None:
            live_indices.append(index)
    if len(live_indices) < len(arguments):
        rewriter.set_operands(terminator, [terminator.operands[index] for index in live_indices])
        for index in sorted(set(range(len(arguments))).difference(live_indices), reverse=True):
            body.erase_arg(arguments[index])
        rewriter.retain_results(
            op, live_indices, [op.lb, op.ub, op.step, *(op.iter_args[index] for index in live_indices)]
        )


@register_pattern("scf.while")
def simplify_loop_that_never_repeats(op: scf.WhileOp, rewriter: PatternRewriter) -> None:
    before = op.before_region.block
    if get_signed_constant(get_terminator(before).operands[0]) == 0:
        rewriter.replace(op, rewriter.move_body(before, op.arguments, op)[1:])


def _get_ranges(op: scf.ParallelOp) -> list[_Range]:
    return list(zip(op.lowerBound, op.upperBound, op.step, strict=True))


def _set_ranges(op: scf.ParallelOp, ranges: list[_Range], rewriter: PatternRewriter) -> None:
    initial = op.initVals
    rewriter.set_operands(op, [*(bounds[part] for part in range(3) for bounds in ranges), *initial])
    op.properties[SEGMENT_SIZES] = create_i32_array((*[len(ranges)] * 3, len(initial)))


@register_pattern("scf.parallel")
def simplify_short_dimensions(op: scf.ParallelOp, rewriter: PatternRewriter) -> None:
    ranges, body = _get_ranges(op), op.body.block
    counts = [_compute_trip_count(op, bounds) for bounds in ranges]
    if 0 in counts:
        rewriter.replace(op, op.initVals)
    elif op.attributes or 1 not in counts:
        return
    elif all(count == 1 for count in counts):
        values = rewriter.move_body(body, op.lowerBound, op)
        reductions = zip(get_terminator(body).regions, op.initVals, values, strict=True)
        rewriter.replace(op, [rewriter.move_body(region.block, pair, op)[0] for region, *pair in reductions])
    else:
        index = counts.index(1)
        rewriter.replace_uses([body.args[index]], [ranges.pop(index)[0]])
        body.erase_arg(body.args[index])
        _set_ranges(op, ranges, rewriter)


@register_pattern("scf.parallel")
def simplify_nested_parallel_loops(op: scf.ParallelOp, rewriter: PatternRewriter) -> None:
    body = op.body.block
    inner = body.first_op
    if not isinstance(inner, scf.ParallelOp) or inner.next_op is not body.last_op:
        return
    if any(loop.attributes or loop.results for loop in (op, inner)) or any(v.owner is body for v in inner.operands):
        return
    _set_ranges(op, _get_ranges(op) + _get_ranges(inner), rewriter)
    indices = [body.insert_arg(index.type, len(body.args), op.location) for index in inner.body.block.args]
    rewriter.replace_with_body(inner, inner.body.block, indices)
