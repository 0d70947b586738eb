"""The signed minimum and maximum of a size or a trip count."""

from collections.abc import Callable
from itertools import product
from operator import add, mul, sub

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerType
from xdsl.ir import BlockArgument, Operation, SSAValue

from accforge.analysis.memoization import RecursiveMemo
from accforge.ir.builder import get_constant_int
from accforge.ir.dialects.acc import ComputeRegionOp, ParWidthOp
from accforge.ir.interfaces import memory

IntegerRange = tuple[int, int]

# Each of these ops takes its minimum and maximum at the bounds of its operands.
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "arith.addi": add,
    "arith.subi": sub,
    "arith.muli": mul,
    "arith.minsi": min,
    "arith.maxsi": max,
}


class IntegerRangeAnalysis:
    def __init__(self) -> None:
        self._get_range = RecursiveMemo(self._compute_range)

    def get_upper_bound(self, number: int | SSAValue) -> int:
        return number if isinstance(number, int) else self._get_range(number)[1]

    def _compute_range(self, value: SSAValue) -> IntegerRange:
        signed_limit = 1 << (value.type.width.data - 1 if isinstance(value.type, IntegerType) else 63)
        bounds = self._compute_range_ignoring_overflow(value)
        return (
            bounds
            if bounds is not None and -signed_limit <= bounds[0] and bounds[1] < signed_limit
            else (-signed_limit, signed_limit - 1)
        )

    def _compute_range_ignoring_overflow(self, value: SSAValue) -> IntegerRange | None:
        if isinstance(value, BlockArgument):
            region = value.block.parent_op()
            return self._get_range(region.get_operand(value)) if isinstance(region, ComputeRegionOp) else None
        op = value.owner
        assert isinstance(op, Operation)
        if (number := get_constant_int(value)) is not None:
            return number, number
        if (source := memory.get_integer_cast_source(op)) is not None:
            return self._get_range(source)
        if isinstance(op, ParWidthOp) and op.operands:
            return self._get_range(op.operands[0])
        if isinstance(op, arith.SelectOp):
            return _get_enclosing_range(*self._get_range(op.lhs), *self._get_range(op.rhs))
        if isinstance(op, arith.DivSIOp) and (divisor := get_constant_int(op.rhs)):
            return _get_enclosing_range(*(_divide_truncating(end, divisor) for end in self._get_range(op.lhs)))
        if isinstance(op, arith.SubiOp) and (length := _compute_tile_length_range(op.lhs, op.rhs)) is not None:
            return length
        if (function := _ARITHMETIC.get(op.name)) is not None:
            return _get_enclosing_range(
                *(function(*operand_bounds) for operand_bounds in product(*map(self._get_range, op.operands)))
            )
        return None


def _get_enclosing_range(*numbers: int) -> IntegerRange:
    return min(numbers), max(numbers)


def _divide_truncating(number: int, divisor: int) -> int:
    return abs(number) // abs(divisor) * (1 if (number < 0) == (divisor < 0) else -1)


# Larger than any real loop extent, and small enough that trip count arithmetic does not overflow.
_MAX_LOOP_EXTENT = 1 << 62


def _compute_tile_length_range(end: SSAValue, start: SSAValue) -> IntegerRange | None:
    """Return the range of `min(start + length, upper) - start`, or of the `max` form for a loop that counts down."""
    clamp = end.owner
    if not isinstance(clamp, arith.MinSIOp | arith.MaxSIOp) or not isinstance(
        tile_end := clamp.lhs.owner, arith.AddiOp
    ):
        return None
    if (
        tile_end.lhs is not start
        or (length := get_constant_int(tile_end.rhs)) is None
        or abs(length) > _MAX_LOOP_EXTENT
    ):
        return None
    return (-_MAX_LOOP_EXTENT, length) if isinstance(clamp, arith.MinSIOp) else (length, _MAX_LOOP_EXTENT)
