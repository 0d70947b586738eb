"""The state of generation: a case, a compute construct in it, and a position inside that construct."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import count
from math import prod

from support.fortran_generator.variables import ARRAY_STORAGE, Variable

LEVELS = ("gang", "worker", "vector")


class Case:
    """One procedure with compute constructs. Its arguments are initialized before the call and compared after it."""

    def __init__(self, rng, index):
        self.rng, self.index = rng, index
        self.arguments, self.locals, self.routines = [], [], []
        # Pointer arguments that share their target with another argument, each with that argument.
        self.aliases = {}
        self._numbers = count(1)

    def draw(self, probability):
        return self.rng.random() < probability

    def choose_weighted(self, weights):
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def create_name(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def add_argument(self, prefix, type_, bounds=(), storages=ARRAY_STORAGE):
        storage = self.rng.choice(storages) if bounds else "constant_shape"
        self.arguments.append(Variable(self.create_name(prefix), type_, tuple(bounds), storage))
        return self.arguments[-1]

    def add_alias(self, pointer):
        alias = replace(pointer, name=self.create_name("alias"))
        self.aliases[alias] = pointer
        return alias

    def add_local(self, prefix, type_, bounds=()):
        storage = "explicit_shape" if bounds and self.draw(0.2) else "constant_shape"
        self.locals.append(Variable(self.create_name(prefix), type_, tuple(bounds), storage))
        return self.locals[-1]

    def format_integer(self, number):
        """A constant, or an expression of the same value that the compiler cannot fold."""
        return f"{number} + zero" if self.draw(0.4) else str(number)


@dataclass
class Directive:
    """Clauses that statements add while the body is generated."""

    clauses: list[str] = field(default_factory=list)
    variables: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add_variable(self, clause, name):
        """`clause` is the text in front of the names, such as `private(` or `reduction(+:`."""
        if name not in self.variables[clause]:
            self.variables[clause].append(name)

    def format_clauses(self):
        return " ".join([*self.clauses, *(f"{clause}{', '.join(names)})" for clause, names in self.variables.items())])


@dataclass
class Construct:
    kind: str
    directive: Directive = field(default_factory=Directive)
    is_combined: bool = False
    has_num_gangs: bool = False


@dataclass(frozen=True)
class Loop:
    index: Variable
    first: int
    step: int
    trip_count: int
    # The loops of a `collapse` or `tile` share one directive.
    directive: Directive | None
    # Whether the source asserts that the iterations are independent.
    is_independent: bool

    @property
    def index_range(self):
        last = self.first + self.step * max(self.trip_count - 1, 0)
        return min(self.first, last), max(self.first, last)


@dataclass(frozen=True)
class Readable:
    """Elements that no other iteration writes: those with `fixed_subscripts`, by dimension, and any other subscript."""

    variable: Variable
    fixed_subscripts: tuple[tuple[int, str], ...] = ()


@dataclass(frozen=True)
class Scope:
    case: Case
    construct: Construct
    # What the next statement may read. Each loop body and branch has its own list.
    readables: list[Readable]
    loops: tuple[Loop, ...] = ()
    # The levels that an inner loop or routine may still name.
    free_levels: tuple[str, ...] = LEVELS
    # The arrays written so far, each with its dimension and subscript for each loop around the assignment.
    outputs: list[tuple[Variable, tuple[tuple[int, str], ...]]] = field(default_factory=list)
    # In `do concurrent`, an iteration defines only its own elements.
    is_concurrent: bool = False
    # A routine reads only its own arguments.
    may_add_inputs: bool = True

    @property
    def iteration_count(self):
        return prod(max(loop.trip_count, 1) for loop in self.loops)

    @property
    def directives(self):
        return [loop.directive for loop in self.loops if loop.directive]

    @property
    def is_ordered(self):
        """Whether the compiler must preserve every dependence between iterations."""
        return not any(loop.is_independent for loop in self.loops)

    def enter(self, **changes):
        return replace(self, readables=list(self.readables), **changes)

    def add_private(self, type_, bounds=()):
        variable = self.case.add_local("private", type_, bounds)
        if self.directives and (bounds or self.case.draw(0.7)):
            self.directives[-1].add_variable("private(", variable.name)
        return variable


def indent(lines):
    return [f"  {line}" for line in lines]
