"""Replace an `acc.loop` by `scf` loops that count from zero in steps of one.

Trip counts are computed as `index`, so a step of either sign works and narrow bounds cannot overflow.
"""

from collections.abc import Callable, Sequence

from xdsl.dialects import acc, arith, scf
from xdsl.dialects.builtin import IntegerAttr, IntegerType, i64
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from accforge.ir.builder import INDEX, Builder
from accforge.ir.diagnostics import create_input_error, create_unsupported_error
from accforge.ir.dialects.acc.attributes import COLLAPSE_COUNT
from accforge.ir.dialects.acc.loops import get_inclusive_upper_bounds
from accforge.passes.utils.index_math import Index, IndexBuilder, get_static_value
from accforge.passes.utils.region_utils import (
    ensure_single_block,
    erase_op,
    inline_region,
    replace_op,
    wrap_in_execute_region,
)


def is_counted(loop: acc.LoopOp) -> bool:
    """Whether `loop` has induction variables. Otherwise its body contains the control flow."""
    return bool(loop.step)


def verify_counted_loop(loop: acc.LoopOp) -> None:
    if loop.results:
        raise create_unsupported_error(loop, "not yet implemented: a counted acc.loop with results")
    if any(get_static_value(step) == 0 for step in loop.step):
        raise create_input_error(loop, "the 'step' operand of 'acc.loop' must not be zero")


def set_collapse_depth(loop: Operation, depth: int) -> None:
    if depth > 1:
        loop.attributes[COLLAPSE_COUNT] = IntegerAttr(depth, i64)


def select_induction_cast(loop: acc.LoopOp, *, exact: bool) -> Callable[[Builder, SSAValue, Attribute], SSAValue]:
    """Return the function that casts an `index` to an induction variable's type.

    With `exact`, the cast is marked `nsw`.
    """
    ranges = zip(loop.region.blocks[0].arg_types, loop.lowerbound, loop.upperbound, strict=True)
    fits = all(type_ == lower.type == upper.type for type_, lower, upper in ranges)
    return _cast_exactly if exact and fits else Builder.cast_integer


def _cast_exactly(builder: Builder, value: SSAValue, type_: Attribute) -> SSAValue:
    if not isinstance(type_, IntegerType) or type_.width.data >= i64.width.data:
        return builder.cast_integer(value, type_)
    truncation = builder.insert(arith.TruncIOp(builder.cast_integer(value, i64), type_))
    truncation.properties["overflowFlags"] = arith.IntegerOverflowAttr([arith.IntegerOverflowFlag.NSW])
    return truncation.result


def convert_to_execute_region(loop: acc.LoopOp) -> Operation:
    """For a loop that is not counted."""
    if len(loop.region.blocks) <= 1:
        ensure_single_block(loop.region, loop)
    region = wrap_in_execute_region(loop.region, (), Builder.before(loop))
    replace_op(loop, region.results)
    return region


def convert_to_parallel(loop: acc.LoopOp, *, exact_variables: bool = False) -> Operation:
    """One `scf.parallel` with a variable for each of the loop's."""
    space = _IterationSpace(loop, exact_variables)
    rank = len(space.trip_counts)
    body = Block(arg_types=[INDEX] * rank)
    counts = [space.math.materialize(count) for count in space.trip_counts]
    parallel = space.math.builder.insert(scf.ParallelOp([space.zero] * rank, counts, [space.one] * rank, Region(body)))
    set_collapse_depth(parallel, rank)
    terminator = Builder.at_end(body, loop.location).insert(scf.ReduceOp())
    return space.replace_loop(parallel, Builder.before(terminator), body.args)


def convert_to_nested_for(loop: acc.LoopOp) -> Operation:
    """One `scf.for` for each variable. Returns the outermost."""
    space = _IterationSpace(loop)
    builder, nest = space.math.builder, []
    for count in [space.math.materialize(count) for count in space.trip_counts]:
        level, builder = space.build_for_loop(builder, count)
        nest.append(level)
    return space.replace_loop(nest[0], builder, [level.body.block.args[0] for level in nest])


def convert_to_flat_for(loop: acc.LoopOp) -> Operation:
    """One `scf.for` over all the iterations."""
    space = _IterationSpace(loop)
    total, counts = space.math.emit_total_trip_count(space.trip_counts)
    flat, builder = space.build_for_loop(space.math.builder, space.math.materialize(total))
    set_collapse_depth(flat, len(counts))
    return space.replace_loop(flat, builder, IndexBuilder(builder).delinearize_index(flat.body.block.args[0], counts))


class _IterationSpace:
    def __init__(self, loop: acc.LoopOp, exact_variables: bool = False) -> None:
        verify_counted_loop(loop)
        self.cast_induction_variable = select_induction_cast(loop, exact=exact_variables)
        self.loop = loop
        self.math = math = IndexBuilder(Builder.before(loop))
        self.zero, self.one = math.materialize(0), math.materialize(1)
        self.lower_bounds = [math.to_index(lower) for lower in loop.lowerbound]
        self.steps = [math.to_index(step) for step in loop.step]
        ranges = zip(self.lower_bounds, loop.upperbound, self.steps, get_inclusive_upper_bounds(loop), strict=True)
        self.trip_counts = [
            math.emit_trip_count(lower, upper, step, inclusive=is_inclusive)
            for lower, upper, step, is_inclusive in ranges
        ]

    def build_for_loop(self, builder: Builder, count: SSAValue) -> tuple[scf.ForOp, Builder]:
        """Return a new `scf.for` and a builder for its body."""
        terminator = scf.YieldOp()
        loop = builder.insert(scf.ForOp(self.zero, count, self.one, [], Block([terminator], arg_types=[INDEX])))
        return loop, Builder.before(terminator)

    def replace_loop(self, replacement: Operation, builder: Builder, iteration_indices: Sequence[Index]) -> Operation:
        """Move the loop's body to `builder`, computing its induction variables from `iteration_indices`, and erase the
        loop.
        """
        math, loop = IndexBuilder(builder), self.loop
        variables = [
            self.cast_induction_variable(
                builder, math.materialize(math.add(math.multiply(iteration, step), lower)), variable.type
            )
            for variable, iteration, lower, step in zip(
                loop.region.blocks[0].args, iteration_indices, self.lower_bounds, self.steps, strict=True
            )
        ]
        inline_region(loop.region, loop, variables, builder)
        replacement.attributes.update(loop.attributes)
        erase_op(loop)
        return replacement
