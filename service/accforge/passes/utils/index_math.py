"""Signed `index` arithmetic with constant folding."""

from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from accforge.ir.builder import INDEX, Builder, get_constant_int

Index = int | SSAValue


def get_static_value(number: Index) -> int | None:
    return number if isinstance(number, int) else get_constant_int(number)


@dataclass(frozen=True)
class IndexBuilder:
    """Accepts integers of any width. A constant result stays a Python `int` until `materialize` is called on it."""

    builder: Builder

    def materialize(self, number: Index) -> SSAValue:
        number = self.to_index(number)
        return self.builder.emit_constant(number) if isinstance(number, int) else number

    def to_index(self, number: Index) -> Index:
        if isinstance(number, int) or number.type == INDEX:
            return number
        constant = get_static_value(number)
        return self.builder.cast_integer(number) if constant is None else constant

    def add(self, left: Index, right: Index) -> Index:
        a, b = get_static_value(left), get_static_value(right)
        if a == 0 or b == 0:
            return self.to_index(right if a == 0 else left)
        if a is not None and b is not None:
            return a + b
        return self._emit_binary(arith.AddiOp, left, right)

    def subtract(self, left: Index, right: Index) -> Index:
        a, b = get_static_value(left), get_static_value(right)
        if b == 0:
            return self.to_index(left)
        if a is not None and b is not None:
            return a - b
        return self._emit_binary(arith.SubiOp, left, right)

    def multiply(self, left: Index, right: Index) -> Index:
        a, b = get_static_value(left), get_static_value(right)
        if a == 1 or b == 1:
            return self.to_index(right if a == 1 else left)
        if a is not None and b is not None:
            return a * b
        return self._emit_binary(arith.MuliOp, left, right)

    def divide(self, left: Index, right: Index) -> Index:
        """Rounds towards zero."""
        a, b = get_static_value(left), get_static_value(right)
        if b == 1:
            return self.to_index(left)
        if a is not None and b:
            return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        return self._emit_binary(arith.DivSIOp, left, right)

    def emit_remainder(self, left: Index, right: Index) -> Index:
        return 0 if get_static_value(right) == 1 else self._emit_binary(arith.RemSIOp, left, right)

    def emit_min(self, left: Index, right: Index) -> Index:
        return self._emit_binary(arith.MinSIOp, left, right)

    def emit_max(self, left: Index, right: Index) -> Index:
        a, b = get_static_value(left), get_static_value(right)
        if a is not None and b is not None:
            return self.to_index(left if a >= b else right)
        return self._emit_binary(arith.MaxSIOp, left, right)

    def select_if_negative(self, number: Index, then: Index, otherwise: Index) -> Index:
        if (constant := get_static_value(number)) is not None:
            return self.to_index(then if constant < 0 else otherwise)
        negative = self.builder.emit_value(arith.CmpiOp(self.materialize(number), self.materialize(0), "slt"))
        return self.builder.emit_value(arith.SelectOp(negative, self.materialize(then), self.materialize(otherwise)))

    def emit_trip_count(self, lower: Index, upper: Index, step: Index, *, inclusive: bool) -> Index:
        """Return the trip count of a loop with a step of either sign. A result of zero or less means no iterations."""
        # Adding one step before the division gives an empty loop a count of zero or less.
        adjustment = step if inclusive else self.subtract(step, self.select_if_negative(step, -1, 1))
        return self.divide(self.add(self.subtract(upper, lower), adjustment), step)

    def emit_total_trip_count(self, counts: list[Index]) -> tuple[Index, list[Index]]:
        """Return the trip count of a whole nest, and the clamped counts that `delinearize_index` needs."""
        # Two counts below zero would multiply to a positive one. A single one may stay.
        counts = [*(self.emit_max(count, 0) for count in counts[:-1]), counts[-1]]
        product: Index = 1
        for count in counts:
            product = self.multiply(product, count)
        return product, counts

    def delinearize_index(self, linear_index: Index, counts: list[Index]) -> list[Index]:
        """Return the iteration index in each loop of a nest for `linear_index`. The last varies fastest."""
        inner: list[Index] = []
        for count in reversed(counts[1:]):
            # With a trip count of 0 this code never runs, but a constant divisor of zero would still be invalid.
            divisor = 1 if get_static_value(count) == 0 else count
            inner.append(self.emit_remainder(linear_index, divisor))
            linear_index = self.divide(linear_index, divisor)
        return [linear_index, *reversed(inner)]

    def _emit_binary(self, op_class: type[arith.SignlessIntegerBinaryOperation], left: Index, right: Index) -> SSAValue:
        return self.builder.emit_value(op_class(self.materialize(left), self.materialize(right)))
