"""Types and variables, and the Fortran that declares, initializes and records them."""

from dataclasses import dataclass
from math import prod

# The largest magnitude in any variable that expressions may read. It fits every type.
STORED_MAGNITUDE = 99


@dataclass(frozen=True)
class ScalarType:
    category: str
    kind: int

    def __str__(self):
        return f"{self.category}({self.kind})"

    @property
    def suffix(self):
        return f"{self.category}{self.kind}"

    @property
    def max_magnitude(self):
        """Arithmetic on whole numbers up to this magnitude is exact."""
        return min(2 ** (8 * self.kind - 1) - 1, 2**23)

    def format_literal(self, number):
        if self.category == "logical":
            return f".{str(number > 0).lower()}._{self.kind}"
        if self.category == "complex":
            return f"({number}.0_{self.kind}, 1.0_{self.kind})"
        text = f"{number}{'.0' * (self.category == 'real')}_{self.kind}"
        return f"({text})" if number < 0 else text


INTEGERS = tuple(ScalarType("integer", kind) for kind in (1, 2, 4, 8))
REALS = tuple(ScalarType("real", kind) for kind in (4, 8))
COMPLEXES = tuple(ScalarType("complex", kind) for kind in (4, 8))
LOGICALS = tuple(ScalarType("logical", kind) for kind in (1, 2, 4, 8))
DEFAULT_INTEGER, DEFAULT_LOGICAL = INTEGERS[2], LOGICALS[2]
ORDERED_TYPES = (*INTEGERS, DEFAULT_INTEGER, *REALS, *REALS)
ALL_TYPES = (*ORDERED_TYPES, *ORDERED_TYPES, *COMPLEXES, *LOGICALS)

# How the procedure with the constructs receives an array.
ARRAY_STORAGE = ("constant_shape", "explicit_shape", "assumed_shape", "strided", "allocatable", "pointer")


@dataclass(frozen=True)
class Variable:
    name: str
    type: ScalarType
    # The lower and upper bound of each dimension.
    bounds: tuple[tuple[int, int], ...] = ()
    storage: str = "constant_shape"

    @property
    def size(self):
        return prod(upper - lower + 1 for lower, upper in self.bounds)

    def format_reference(self, subscripts):
        return f"{self.name}({', '.join(subscripts)})" if self.bounds else self.name

    def format_shape(self, pattern="{lower}:{upper}"):
        return self.format_reference(pattern.format(lower=lower, upper=upper) for lower, upper in self.bounds)

    def format_declaration(self):
        """As a dummy argument or a local. `zero` is a dummy argument, so that a bound is unknown at compile time."""
        match self.storage:
            case "allocatable" | "pointer":
                return f"{self.type}, {self.storage} :: {self.format_shape(':')}"
            case "assumed_shape" | "strided":
                return f"{self.type} :: {self.format_shape('{lower}:')}"
            case "explicit_shape":
                return f"{self.type} :: {self.format_shape('{lower} + zero:{upper} + zero')}"
        return f"{self.type} :: {self.format_shape()}"

    @property
    def actual(self):
        """The caller's variable. A strided array is every second element of it."""
        if self.storage == "strided":
            (lower, upper), *others = self.bounds
            return Variable(self.name, self.type, ((1, 2 * (upper - lower) + 1), *others))
        return self if self.storage in ("allocatable", "pointer") else Variable(self.name, self.type, self.bounds)

    def format_actual_argument(self):
        is_strided = self.storage == "strided"
        return self.format_reference(["::2", *":" * (len(self.bounds) - 1)]) if is_strided else self.name

    def format_initialization(self, seed):
        if not self.bounds:
            return [f"{self.name} = {self.type.format_literal(seed % 19 - 9)}"]
        allocation = [f"allocate({self.format_shape()})"] * (self.storage in ("allocatable", "pointer"))
        return [*allocation, f"call fill_{self.type.suffix}({self.name}, {self.actual.size}, {seed})"]

    def format_recording(self):
        values = self.name if self.bounds else f"[{self.name}]"
        return f"call record_{self.type.suffix}({values}, {self.actual.size}, '{self.name}')"
