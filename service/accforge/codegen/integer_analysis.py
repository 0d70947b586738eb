"""Analysis of the integers in device code: their ranges and their constant offsets.

The CUDA compiler cannot prove that an induction variable fits its type, so it truncates and extends it per subscript.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType, Signedness
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from accforge.analysis.memoization import RecursiveMemo
from accforge.ir.builder import get_constant_int
from accforge.ir.dialects import gpu
from accforge.ir.interfaces.conversions import is_cast


class IntegerRange(NamedTuple):
    """A closed interval of integers."""

    low: int
    high: int

    def contains(self, other: IntegerRange) -> bool:
        return self.low <= other.low and other.high <= self.high


class OffsetValue(NamedTuple):
    variable: SSAValue | None
    constant: int
    # The part of the constant that a named scalar holds: the 2 in `i - 1`, after `i = counter + 2`.
    stored_offset: int = 0


def get_signed_range(bits: int) -> IntegerRange:
    return IntegerRange(-(1 << bits - 1), (1 << bits - 1) - 1)


def _compute_hull(*numbers: int) -> IntegerRange:
    return IntegerRange(min(numbers), max(numbers))


_RANGE_FUNCTIONS: dict[str, Callable[[IntegerRange, IntegerRange], IntegerRange | None]] = {
    "arith.addi": lambda a, b: IntegerRange(a.low + b.low, a.high + b.high),
    "arith.subi": lambda a, b: IntegerRange(a.low - b.high, a.high - b.low),
    "arith.muli": lambda a, b: _compute_hull(*(x * y for x in a for y in b)),
    "arith.minsi": lambda a, b: IntegerRange(min(a.low, b.low), min(a.high, b.high)),
    "arith.maxsi": lambda a, b: IntegerRange(max(a.low, b.low), max(a.high, b.high)),
    "arith.divsi": lambda a, b: _compute_hull(0, a.low // b.low, a.high // b.low + 1) if b.low > 0 else None,
    "arith.remsi": lambda a, b: IntegerRange(0, max(b.high - 1, 0)) if a.low >= 0 and b.low >= 0 else None,
}
# The minimum value, and the maximum size that any GPU allows.
_ID_LIMITS = {
    "gpu.thread_id": (0, 1024),
    "gpu.block_dim": (1, 1024),
    "gpu.block_id": (0, 2**31 - 1),
    "gpu.grid_dim": (1, 2**31 - 1),
}
# Larger constants stay in their variable, so that no product with an extent overflows.
_CONSTANT_OFFSET_RANGE = get_signed_range(16)


def _get_signed_width(type_: Attribute) -> int:
    """Return the bit width of an integer type that casts sign-extend, and 0 for any other type."""
    if isinstance(type_, IntegerType):
        return type_.width.data if type_.width.data > 1 and type_.signedness.data != Signedness.UNSIGNED else 0
    return 64 if isinstance(type_, IndexType) else 0


def _get_id_range(op: Operation) -> IntegerRange | None:
    if op.name not in _ID_LIMITS:
        return None
    low, size = _ID_LIMITS[op.name]
    if op.name in ("gpu.block_id", "gpu.grid_dim") and isinstance(op, gpu.DimensionOp) and op.dimension.data != "x":
        size = 65535
    if isinstance(bound := op.properties.get("upper_bound"), IntegerAttr) and bound.value.data > 0:
        size = min(size, bound.value.data)
    return IntegerRange(low, low + size - 1)


def has_nsw_flag(op: Operation) -> bool:
    flags = op.properties.get("overflowFlags")
    return isinstance(flags, arith.IntegerOverflowAttr) and "nsw" in flags.data


class IntegerAnalysis:
    def __init__(self, stored_values: Mapping[SSAValue, SSAValue]) -> None:
        """`stored_values` maps a load's result to the stored value, where that is known."""
        self._stored_values = stored_values
        self.get_range = RecursiveMemo(self._compute_range)
        # The value, extended to 64 bits, is the sum of the extended variable and the constant.
        self.split_offset = RecursiveMemo(self._compute_offset_value)

    def _compute_range(self, value: SSAValue) -> IntegerRange:
        if not (bits := _get_signed_width(value.type)):
            return get_signed_range(65)
        type_range, unwrapped = get_signed_range(bits), self._compute_unwrapped_range(value)
        return unwrapped if unwrapped is not None and type_range.contains(unwrapped) else type_range

    def _compute_unwrapped_range(self, value: SSAValue) -> IntegerRange | None:
        """Return the range that `value` would have with unbounded precision."""
        if (number := get_constant_int(value)) is not None:
            return IntegerRange(number, number)
        if value in self._stored_values:
            return self.get_range(self._stored_values[value])
        if not isinstance(op := value.owner, Operation):
            return self._compute_induction_range(value) if isinstance(value, BlockArgument) else None
        if is_cast(op):
            return self.get_range(op.operands[0])
        if op.name in _RANGE_FUNCTIONS:
            return _RANGE_FUNCTIONS[op.name](*map(self.get_range, op.operands))
        if op.name == "arith.select":
            return _compute_hull(*self.get_range(op.operands[1]), *self.get_range(op.operands[2]))
        if (
            op.name in ("arith.extui", "arith.index_castui")
            and 0 < (bits := _get_signed_width(op.operands[0].type)) < 64
        ):
            source = self.get_range(op.operands[0])
            return source if source.low >= 0 else IntegerRange(0, (1 << bits) - 1)
        return _get_id_range(op)

    def _compute_induction_range(self, variable: BlockArgument) -> IntegerRange | None:
        loop, axis = variable.block.parent_op(), variable.index
        if isinstance(loop, scf.ParallelOp):
            start, stop, step = loop.lowerBound[axis], loop.upperBound[axis], loop.step[axis]
        elif isinstance(loop, scf.ForOp) and axis == 0 and loop.get_attr_or_prop("unsignedCmp") is None:
            start, stop, step = loop.lb, loop.ub, loop.step
        else:
            return None
        low = self.get_range(start).low
        return IntegerRange(low, max(low, self.get_range(stop).high - 1)) if self.get_range(step).low >= 0 else None

    def _compute_offset_value(self, value: SSAValue) -> OffsetValue:
        offset_value = self._extract_constant(value) if _get_signed_width(value.type) else None
        return (
            offset_value
            if offset_value is not None
            and _CONSTANT_OFFSET_RANGE.low <= offset_value.constant <= _CONSTANT_OFFSET_RANGE.high
            else OffsetValue(value, 0)
        )

    def _extract_constant(self, value: SSAValue) -> OffsetValue | None:
        if (number := get_constant_int(value)) is not None:
            return (
                OffsetValue(None, number)
                if get_signed_range(_get_signed_width(value.type)).contains(IntegerRange(number, number))
                else None
            )
        if value in self._stored_values:
            offset_value = self.split_offset(self._stored_values[value])
            return offset_value._replace(stored_offset=offset_value.constant)
        if not isinstance(op := value.owner, Operation):
            return None
        if is_cast(op) and _get_signed_width(op.operands[0].type) and self._is_non_wrapping(op):
            return self.split_offset(op.operands[0])
        if op.name in ("arith.addi", "arith.subi") and self._is_non_wrapping(op):
            lhs, rhs = map(self.split_offset, op.operands)
            sign = 1 if op.name == "arith.addi" else -1
            if rhs.variable is None:
                return lhs._replace(constant=lhs.constant + sign * rhs.constant)
            if lhs.variable is None and sign == 1:
                return rhs._replace(constant=lhs.constant + rhs.constant)
        return None

    def match_non_wrapping_sum(self, value: SSAValue) -> tuple[SSAValue, str, SSAValue] | None:
        """Return `(lhs, operator, rhs)` if `value` is an add or subtract of under 64 bits that cannot wrap."""
        op = value.owner
        if (
            not isinstance(op, arith.AddiOp | arith.SubiOp)
            or not 0 < _get_signed_width(value.type) < 64
            or not self._is_non_wrapping(op)
        ):
            return None
        return op.lhs, "+" if isinstance(op, arith.AddiOp) else "-", op.rhs

    def _is_non_wrapping(self, op: Operation) -> bool:
        bits = _get_signed_width(op.results[0].type)
        if bits == 64 or has_nsw_flag(op):
            return True
        unwrapped = self._compute_unwrapped_range(op.results[0])
        return unwrapped is not None and get_signed_range(bits).contains(unwrapped)
