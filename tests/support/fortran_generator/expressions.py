"""Expressions whose every intermediate value is a whole number that its type holds exactly."""

from dataclasses import dataclass
from math import isqrt

from support.fortran_generator.scopes import Readable
from support.fortran_generator.variables import (
    ALL_TYPES,
    DEFAULT_INTEGER,
    ORDERED_TYPES,
    STORED_MAGNITUDE,
    ScalarType,
)


@dataclass(frozen=True)
class Expression:
    text: str
    type: ScalarType
    max_magnitude: int

    def __str__(self):
        return self.text

    def limit(self, max_magnitude):
        if self.max_magnitude <= max_magnitude:
            return self
        return Expression(f"mod({self}, {self.type.format_literal(max_magnitude)})", self.type, max_magnitude)

    def convert(self, type_):
        if type_ == self.type:
            return self
        limited = self.limit(type_.max_magnitude)
        function = "int" if type_.category == "integer" else "real"
        return Expression(f"{function}({limited}, {type_.kind})", type_, limited.max_magnitude)


def generate_value(scope, type_, max_magnitude=STORED_MAGNITUDE, depth=2):
    """The text of a value of any type."""
    if type_.category == "logical":
        return f"logical({generate_condition(scope, depth - 1)}, {type_.kind})"
    if type_.category == "complex":
        parts = (generate_value(scope, ScalarType("real", type_.kind), max_magnitude, depth - 1) for _ in range(2))
        return f"cmplx({', '.join(parts)}, {type_.kind})"
    return generate_number(scope, type_, depth).limit(max_magnitude).text


def generate_condition(scope, depth=1):
    rng = scope.case.rng
    if depth > 0 and scope.case.draw(0.25):
        operator = rng.choice([".and.", ".or.", ".eqv.", ".neqv.", ".and. .not."])
        return f"({generate_condition(scope, depth - 1)} {operator} {generate_condition(scope, depth - 1)})"
    type_ = rng.choice(ORDERED_TYPES)
    operator = rng.choice(["<", "<=", ">", ">=", "/="])
    return f"({generate_read(scope, type_)} {operator} {generate_number(scope, type_, depth)})"


def generate_number(scope, type_, depth):
    """An integer or real expression."""
    rng = scope.case.rng
    if depth <= 0:
        return _generate_leaf(scope, type_)
    left, right = generate_number(scope, type_, depth - 1), _generate_leaf(scope, type_)
    if scope.case.draw(0.5):
        left, right = right, left
    larger = max(left.max_magnitude, right.max_magnitude)
    divisor = type_.format_literal(rng.choice([2, 4, -4] if type_.category == "real" else [2, 3, -5, 8]))
    match rng.choice(["+", "+", "-", "*", "max", "min", "merge", "abs", "/", "modulo", "bits"]):
        case "+" | "-" as operator:
            left, right = (operand.limit(type_.max_magnitude // 2) for operand in (left, right))
            return Expression(f"({left} {operator} {right})", type_, left.max_magnitude + right.max_magnitude)
        case "*":
            left, right = (operand.limit(isqrt(type_.max_magnitude)) for operand in (left, right))
            return Expression(f"({left} * {right})", type_, left.max_magnitude * right.max_magnitude)
        case "max" | "min" as function:
            return Expression(f"{function}({left}, {right})", type_, larger)
        case "merge":
            return Expression(f"merge({left}, {right}, {generate_condition(scope, 0)})", type_, larger)
        case "/":
            return Expression(f"{'aint' * (type_.category == 'real')}({left} / {divisor})", type_, larger)
        case "modulo":
            return Expression(f"modulo({left}, {divisor})", type_, 8)
        case "bits" if type_.category == "integer":
            function = rng.choice(["iand", "ior", "ieor"])
            return Expression(f"{function}({left.limit(63)}, {right.limit(63)})", type_, 64)
    return Expression(f"sign({left}, {type_.format_literal(rng.choice([-1, 1]))})", type_, larger)


def _generate_leaf(scope, type_):
    rng = scope.case.rng
    if scope.case.draw(0.15):
        return Expression(type_.format_literal(rng.randint(-9, 9)), type_, 9)
    if scope.loops and scope.case.draw(0.3):
        loop = rng.choice(scope.loops)
        return Expression(loop.index.name, loop.index.type, max(map(abs, loop.index_range))).convert(type_)
    return generate_read(scope, type_)


def generate_read(scope, type_):
    """A recent variable or a new input, converted to the integer or real `type_`."""
    case = scope.case
    if not scope.readables or (scope.may_add_inputs and case.draw(0.1)):
        scope.readables.append(Readable(add_input(scope, case.rng.choice(ALL_TYPES))))
    readable = case.rng.choice(scope.readables[-3:] if case.draw(0.6) else scope.readables)
    variable, fixed = readable.variable, dict(readable.fixed_subscripts)
    subscripts = (fixed.get(axis) or generate_subscript(scope, bounds) for axis, bounds in enumerate(variable.bounds))
    return convert_stored(case, variable.format_reference(subscripts), variable.type, type_)


def convert_stored(case, text, stored_type, type_):
    if stored_type.category == "logical":
        return Expression(f"merge({type_.format_literal(3)}, {type_.format_literal(-2)}, {text})", type_, 3)
    if stored_type.category == "complex":
        part = case.rng.choice(["real({0})", "aimag({0})", "aimag({0} * (0, 1))"]).format(text)
        return Expression(part, ScalarType("real", stored_type.kind), STORED_MAGNITUDE).convert(type_)
    return Expression(text, stored_type, STORED_MAGNITUDE).convert(type_)


def add_input(scope, type_):
    """A scalar, or an array that covers the ranges of some of the loops with a margin."""
    rng = scope.case.rng
    loops = rng.sample(scope.loops, rng.randint(0, min(len(scope.loops), 2)))
    return scope.case.add_argument(
        "input", type_, [(loop.index_range[0] - 1, loop.index_range[1] + 1) for loop in loops]
    )


def generate_subscript(scope, bounds):
    """A subscript within `bounds`: a loop index with an offset where one fits, else a remainder or a constant."""
    rng, (lower, upper) = scope.case.rng, bounds
    fitting = [loop for loop in scope.loops if loop.index_range[1] - loop.index_range[0] <= upper - lower]
    if fitting and scope.case.draw(0.8):
        loop = rng.choice(fitting)
        offset = rng.randint(lower - loop.index_range[0], upper - loop.index_range[1])
        return format_sum(loop.index.name, offset)
    if scope.loops:
        return format_sum(
            f"modulo({rng.choice([1, 3, 7])} * int({rng.choice(scope.loops).index.name}), {upper - lower + 1})", lower
        )
    return str(rng.randint(lower, upper))


def generate_indirect_subscript(scope, bounds):
    lower, upper = bounds
    return format_sum(f"modulo({generate_number(scope, DEFAULT_INTEGER, 1)}, {upper - lower + 1})", lower)


def format_sum(text, offset):
    return f"{text} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else text
