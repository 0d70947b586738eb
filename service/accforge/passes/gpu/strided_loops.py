"""The loop in which one thread takes every `stride`th iteration of a nest, without a division in each.

The last variable of the nest varies fastest. With several variables, a thread divides before its loop, and then adds
the stride to its position digit by digit, with a carry. Where a nest covers the lanes of all gangs, its last variable
gets a loop of its own, so that what depends only on the others is computed once for each row.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IntegerType, i32, i64
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from accforge.analysis.integer_ranges import IntegerRangeAnalysis
from accforge.ir.builder import INDEX, Builder
from accforge.passes.utils.index_math import Index, IndexBuilder, get_static_value
from accforge.passes.utils.predication import build_guard, emit_compare, emit_conjunction

# The sum of two numbers below this, and of a carry, fits in 32 bits without a sign.
_INT32_LIMIT = 1 << 31
# A tile is padded to its full size only while that cannot cost many idle iterations.
_MAX_PADDED_ITERATIONS = 1024
# A row this short gets a thread for each iteration. A longer one gets at least half as many, to stay coalesced.
_MAX_SHORT_ROW_LENGTH = 128


@dataclass(frozen=True)
class CyclicPartition:
    """The iterations `first`, `first + stride` and so on, where neither `first` nor `stride` exceeds `max_stride`."""

    first: Index
    stride: Index
    max_stride: int


@dataclass(frozen=True)
class StridedLoop:
    loops: Sequence[Operation]
    # The insertion point for the nest's body, and the iteration index in each of its loops.
    body: Builder
    iteration_indices: Sequence[Index]


def build_strided_loop(
    math: IndexBuilder, counts: Sequence[Index], partition: CyclicPartition, range_analysis: IntegerRangeAnalysis
) -> StridedLoop:
    """A count of zero or less means no iterations."""
    sizes = [range_analysis.get_upper_bound(count) for count in counts[1:]]
    if all(size > 0 and size.bit_count() == 1 for size in sizes) and prod(sizes) <= _MAX_PADDED_ITERATIONS:
        return _build_bit_field_loop(math, counts, sizes, partition)
    fits_i32 = partition.max_stride < _INT32_LIMIT and all(
        range_analysis.get_upper_bound(count) <= _INT32_LIMIT for count in counts
    )
    return _build_carry_loop(math, counts, partition, i32 if fits_i32 else i64)


def build_row_strided_loop(
    math: IndexBuilder, counts: Sequence[Index], partition: CyclicPartition, range_analysis: IntegerRangeAnalysis
) -> StridedLoop:
    """Like `build_strided_loop`, but equal groups of threads execute whole rows.

    A row is one execution of the innermost loop.
    """
    *outer, length = counts
    if (
        not outer
        or range_analysis.get_upper_bound(length) <= _MAX_SHORT_ROW_LENGTH
        or partition.max_stride >= _INT32_LIMIT
    ):
        return build_strided_loop(math, counts, partition, range_analysis)
    builder = math.builder
    first, stride = (
        builder.cast_integer(math.materialize(number), i32) for number in (partition.first, partition.stride)
    )
    width = _emit_group_width(math, reduce(math.multiply, outer), length, partition)
    group, column = _emit_digits(builder, first, [width])
    groups = builder.emit_value(arith.DivUIOp(stride, width))
    # The threads that do not fill a last group have nothing to do.
    has_work = emit_conjunction(
        builder,
        [emit_compare(builder, group, "ult", groups), emit_compare(builder, math.materialize(length), "sgt", 0)],
    )
    outer[0] = builder.emit_value(arith.SelectOp(has_work, math.materialize(outer[0]), math.materialize(0)))
    group, groups, column, width = (
        _cast_to_nonnegative_index(builder, number) for number in (group, groups, column, width)
    )
    row_loop = build_strided_loop(math, outer, CyclicPartition(group, groups, partition.max_stride), range_analysis)
    column_loop = build_strided_loop(
        IndexBuilder(row_loop.body), [length], CyclicPartition(column, width, partition.max_stride), range_analysis
    )
    return StridedLoop(
        [*row_loop.loops, *column_loop.loops],
        column_loop.body,
        [*row_loop.iteration_indices, *column_loop.iteration_indices],
    )


def _emit_group_width(math: IndexBuilder, rows: Index, length: Index, partition: CyclicPartition) -> SSAValue:
    """Return the number of threads per row, as an `i32`. Any value from 1 to the thread count is correct."""
    builder = math.builder
    rows, max_width, threads = (
        builder.cast_integer(math.materialize(number), i32)
        for number in (
            *(math.emit_min(math.emit_max(count, 1), partition.stride) for count in (rows, length)),
            partition.stride,
        )
    )
    threads_per_row = builder.emit_value(arith.DivUIOp(threads, rows))
    coalesced = builder.emit_value(
        arith.MaxUIOp(threads_per_row, builder.emit_constant(_MAX_SHORT_ROW_LENGTH // 2, i32))
    )
    long_row_width = builder.emit_value(arith.MinUIOp(coalesced, max_width))
    return builder.emit_value(
        arith.SelectOp(emit_compare(builder, max_width, "ule", _MAX_SHORT_ROW_LENGTH), max_width, long_row_width)
    )


def _cast_to_nonnegative_index(builder: Builder, number: SSAValue) -> SSAValue:
    """The maximum changes nothing, but shows the emitter that a loop over such numbers can count in 32 bits."""
    return builder.cast_integer(builder.emit_value(arith.MaxSIOp(number, builder.emit_constant(0, i32))))


def _zero_extend_to_i64(builder: Builder, value: SSAValue) -> SSAValue:
    return value if value.type == i64 else builder.emit_value(arith.ExtUIOp(value, i64))


def _build_bit_field_loop(
    math: IndexBuilder, counts: Sequence[Index], sizes: list[int], partition: CyclicPartition
) -> StridedLoop:
    """`sizes` are powers of two that the inner counts do not exceed, as those of a tile's elements."""
    terminator = scf.YieldOp()
    total = math.multiply(math.emit_max(counts[0], 0), prod(sizes)) if sizes else counts[0]
    start, stop, step = map(math.materialize, (partition.first, total, partition.stride))
    loop = math.builder.insert(scf.ForOp(start, stop, step, [], Block([terminator], arg_types=[INDEX])))
    inside = IndexBuilder(Builder.before(terminator))
    iteration_indices = _emit_digits(
        inside.builder, loop.body.block.args[0], [inside.materialize(size) for size in sizes]
    )
    in_bounds = [
        emit_compare(inside.builder, iteration, "slt", inside.materialize(count))
        for iteration, count in zip(iteration_indices[1:], counts[1:], strict=True)
        if get_static_value(count) is None
    ]
    return StridedLoop([loop], build_guard(inside.builder, in_bounds), iteration_indices)


def _build_carry_loop(
    math: IndexBuilder, counts: Sequence[Index], partition: CyclicPartition, type_: Attribute
) -> StridedLoop:
    builder = math.builder
    has_iterations = emit_conjunction(
        builder, [emit_compare(builder, math.materialize(count), "sgt", 0) for count in counts]
    )
    limit = builder.cast_integer(
        builder.emit_value(arith.SelectOp(has_iterations, math.materialize(counts[0]), math.materialize(0))), type_
    )
    radices = [math.emit_max(count, 1) for count in counts[1:]]
    first, stride = _decompose_partition(math, partition, radices, type_)
    bases = [builder.cast_integer(math.materialize(radix), type_) for radix in radices]

    condition_block, body = (Block(arg_types=[type_] * len(counts)) for _ in range(2))
    loop = builder.insert(scf.WhileOp(first, [type_] * len(counts), Region(condition_block), Region(body)))
    condition_builder, inside = (Builder.at_end(block, builder.location) for block in (condition_block, body))
    condition_builder.insert(
        scf.ConditionOp(emit_compare(condition_builder, condition_block.args[0], "ult", limit), *condition_block.args)
    )
    iteration_indices = [inside.cast_integer(_zero_extend_to_i64(inside, iteration)) for iteration in body.args]
    last_cast = body.last_op
    assert last_cast is not None
    inside.insert(scf.YieldOp(*_add_mixed_radix(inside, body.args, stride, bases)))
    return StridedLoop([loop], Builder.after(last_cast), iteration_indices)


def _decompose_partition(
    math: IndexBuilder, partition: CyclicPartition, radices: list[Index], type_: Attribute
) -> list[list[SSAValue]]:
    """The digits of the first iteration and of the stride. A GPU divides 64-bit numbers in a long subroutine."""
    builder, division_type = math.builder, i32 if partition.max_stride < _INT32_LIMIT else i64
    if division_type != type_:
        # All divisors above the dividend give the same quotient and remainder.
        radices = [math.emit_min(radix, partition.max_stride + 1) for radix in radices]
    divisors = [builder.cast_integer(math.materialize(radix), division_type) for radix in radices]
    numbers = [
        builder.cast_integer(math.materialize(number), division_type) for number in (partition.first, partition.stride)
    ]
    return [
        [builder.cast_integer(digit, type_) for digit in _emit_digits(builder, dividend, divisors)]
        for dividend in numbers
    ]


def _emit_digits(builder: Builder, number: SSAValue, radices: Sequence[SSAValue]) -> list[SSAValue]:
    digits: list[SSAValue] = []
    for radix in reversed(radices):
        digits.insert(0, builder.emit_value(arith.RemUIOp(number, radix)))
        number = builder.emit_value(arith.DivUIOp(number, radix))
    return [number, *digits]


def _add_mixed_radix(
    builder: Builder, left: Sequence[SSAValue], right: Sequence[SSAValue], radices: Sequence[SSAValue]
) -> list[SSAValue]:
    """Add two mixed-radix numbers given by their digits. The first digit has no radix."""
    digits = [builder.emit_value(arith.AddiOp(*pair)) for pair in zip(left, right, strict=True)]
    for digit_index in reversed(range(1, len(digits))):
        digit, radix = digits[digit_index], radices[digit_index - 1]
        overflows = emit_compare(builder, digit, "uge", radix)
        digits[digit_index] = builder.emit_value(
            arith.SelectOp(overflows, builder.emit_value(arith.SubiOp(digit, radix)), digit)
        )
        assert isinstance(digit.type, IntegerType)
        carry = builder.emit_value(arith.ExtUIOp(overflows, digit.type))
        digits[digit_index - 1] = builder.emit_value(arith.AddiOp(digits[digit_index - 1], carry))
    return digits
