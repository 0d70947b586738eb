"""Random loop nests, each as OpenACC MLIR and as the Python that computes the same."""

import operator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from support.acc_text import (
    COMBINERS,
    SCALAR,
    create_value_name,
    format_construct,
    format_function,
    format_loop,
    format_reduction_recipe,
)

ROWS = 3  # one row of the output for each depth
SCRATCH = 48
OUTPUT = "memref<?x?xi64>"
PARAMETERS = f"%out: {OUTPUT}, %total: {SCALAR}, %zero: index"
_FUNCTIONS = {
    "add": operator.add,
    "mul": operator.mul,
    "max": max,
    "min": min,
    "iand": operator.and_,
    "ior": operator.or_,
    "xor": operator.xor,
}
_COPY = "{dataClause = #acc<data_clause acc_copy>}"
_SCRATCH_TYPE = f"memref<{SCRATCH}xi64>"

RECIPES = "".join(map(format_reduction_recipe, COMBINERS)) + "".join(
    f"""
acc.private.recipe @{name} : {type_} init {{
^bb0(%original: {type_}):
  %copy = memref.alloca() : {type_}
  acc.yield %copy : {type_}
}}
"""
    for name, type_ in (("own_scalar", SCALAR), ("own_array", _SCRATCH_TYPE))
)


def wrap_to_i64(number):
    return (number + 2**63) % 2**64 - 2**63


def _format_index(number):
    return f"%c{'m' * (number < 0)}{abs(number)}"


@dataclass
class LoopLevel:
    """One loop. Each iteration has a value, made from its variable and from the loop inside it.

    The value is added to the iteration's own cell of the output, goes into the loop's reduction, and is stored in the
    enclosing iteration's scratch array, which that iteration then reads backwards.
    """

    clauses: str
    mode: str
    start: int
    step: int
    trips: int
    inclusive: bool
    has_dynamic_bounds: bool
    operator: str
    has_private_clause: bool

    def bounds(self):
        direction = 1 if self.step > 0 else -1
        last = self.start + (self.trips - 1) * self.step
        return self.start, last + direction * (abs(self.step) // 2 + (not self.inclusive)), self.step


@dataclass
class Nest:
    kind: str
    clauses: str
    levels: list
    reduces_on_construct: bool

    @property
    def cells(self):
        return int(np.prod([max(level.trips, 1) for level in self.levels]))

    def expected(self, out, total):
        """Updates `out` and returns the new total."""
        return self._reduce_values(0, total, self._values(0, 0, out))

    def _reduce_values(self, depth, initial, values):
        return wrap_to_i64(reduce(_FUNCTIONS[self.levels[depth].operator], values, initial))

    def _values(self, depth, outer_cell, out):
        level, values = self.levels[depth], []
        for trip in range(level.trips):
            cell = outer_cell * level.trips + trip
            emit_value = (level.start + trip * level.step) * 7 + cell
            if depth + 1 < len(self.levels):
                inner = self._values(depth + 1, cell, out)
                emit_value = self._reduce_values(depth + 1, emit_value, inner) + (inner[-1] if inner else 0)
            emit_value = wrap_to_i64(emit_value) | 1
            out[depth, cell] = wrap_to_i64(int(out[depth, cell]) + emit_value)
            values.append(emit_value)
        return values

    def text(self, name):
        mapped = create_value_name()
        host = f"%scalar = memref.alloca() : {SCALAR}\n%array = memref.alloca() : {_SCRATCH_TYPE}\n"
        host += "".join(f"%temporary{depth} = memref.alloca() : {SCALAR}\n" for depth in range(ROWS))
        host += f"{mapped} = acc.copyin varPtr(%total : {SCALAR}) -> {SCALAR} {_COPY}\n"
        clauses, target = f"{self.clauses} dataOperands({mapped} : {SCALAR})", mapped
        if self.reduces_on_construct:
            target = create_value_name()
            recipe = f"{self.levels[0].operator}_i64"
            host += f"{target} = acc.reduction varPtr({mapped} : {SCALAR}) recipe(@{recipe}) -> {SCALAR}\n"
            clauses += f" reduction({target} : {SCALAR})"
        body = self._loop(0, "%c0", target, None, has_clause=not self.reduces_on_construct)
        copyout = f"acc.copyout accPtr({mapped} : {SCALAR}) to varPtr(%total : {SCALAR}) {_COPY}"
        return format_function(PARAMETERS, host + format_construct(body, clauses, self.kind) + copyout, name)

    def _loop(self, depth, outer_cell, target, outer_scratch, has_clause=True):
        level, lines = self.levels[depth], []

        def emit_value(text):
            lines.append(f"{(name := create_value_name())} = {text}")
            return name

        def emit_clause(kind, variable, recipe, type_):
            return emit_value(f"acc.{kind} varPtr({variable} : {type_}) recipe(@{recipe}) -> {type_}")

        bounds = [_format_index(number) for number in level.bounds()]
        if level.has_dynamic_bounds:
            bounds = [emit_value(f"arith.addi {bound}, %zero : index") for bound in bounds]
        scratch = emit_clause("private", "%array", "own_array", _SCRATCH_TYPE)
        privates = {scratch: _SCRATCH_TYPE}
        scalar = f"%temporary{depth}"
        if level.has_private_clause:
            privates[scalar := emit_clause("private", "%scalar", "own_scalar", SCALAR)] = SCALAR
        clauses = f"{level.clauses} private({', '.join(privates)} : {', '.join(privates.values())})"
        if has_clause:
            target = emit_clause("reduction", target, f"{level.operator}_i64", SCALAR)
            clauses += f" reduction({target} : {SCALAR})"
        before, lines = "\n".join(lines), []

        variable = create_value_name()
        distance = emit_value(f"arith.subi {variable}, {_format_index(level.start)} : index")
        trip = emit_value(f"arith.divsi {distance}, {_format_index(level.step)} : index")
        cell = emit_value(
            f"arith.addi {emit_value(f'arith.muli {outer_cell}, {_format_index(level.trips)} : index')}, {trip} : index"
        )
        seed = emit_value(f"arith.addi {emit_value(f'arith.muli {variable}, %c7 : index')}, {cell} : index")
        lines.append(f"memref.store {emit_value(f'arith.index_cast {seed} : index to i64')}, {scalar}[] : {SCALAR}")
        extra = "%k0"
        if depth + 1 < len(self.levels):
            lines.append(self._loop(depth + 1, cell, scalar, scratch))
            if trips := self.levels[depth + 1].trips:
                extra = emit_value(f"memref.load {scratch}[{_format_index(trips - 1)}] : {_SCRATCH_TYPE}")
        result = emit_value(f"arith.addi {emit_value(f'memref.load {scalar}[] : {SCALAR}')}, {extra} : i64")
        result = emit_value(f"arith.ori {result}, %k1 : i64")
        address = f"%out[{_format_index(depth)}, {cell}] : {OUTPUT}"
        lines.append(
            f"memref.store {emit_value(f'arith.addi {emit_value(format_load(address))}, {result} : i64')}, {address}"
        )
        combined = emit_value(
            f"{COMBINERS[level.operator][0]} {emit_value(format_load(f'{target}[] : {SCALAR}'))}, {result} : i64"
        )
        lines.append(f"memref.store {combined}, {target}[] : {SCALAR}")
        if outer_scratch:
            lines.append(f"memref.store {result}, {outer_scratch}[{trip}] : {_SCRATCH_TYPE}")
        return f"{before}\n" + format_loop(variable, "\n".join(lines), clauses, level.mode, bounds, level.inclusive)


def format_load(address):
    return f"memref.load {address}"


def generate_nest(rng):
    depth = rng.randint(1, ROWS)
    kind = rng.choice(["parallel"] * 4 + ["kernels"] * 2 + ["serial"])
    # Each level goes to one loop or to none, in nesting order. Only the outermost loop is a gang loop,
    # because the others pass values outwards.
    worker, vector = sorted(rng.choices(range(depth), k=2))
    owners = {"gang": 0, "worker": worker, "vector": vector}
    owners = {name: owner for name, owner in owners.items() if rng.random() < 0.7}
    levels = []
    for index in range(depth):
        named = " ".join(name for name, owner in owners.items() if owner == index)
        mode = (
            "independent"
            if named or (index == 0 and kind == "parallel")
            else rng.choice(["independent", "seq", "auto"])
        )
        trips = rng.choice(
            [0, 1, 5, 33, 300 if depth == 1 else 9] if index == 0 else [0, 1, 3, 33, SCRATCH][: 6 - index]
        )
        flags = [rng.random() < 0.5 for _ in range(3)]
        step = rng.choice([1, 1, 3, -1, -4])
        levels.append(
            LoopLevel(named, mode, rng.randint(-9, 9), step, trips, *flags[:2], rng.choice(list(COMBINERS)), flags[2])
        )
    sizes = {
        "num_gangs({{%c{} : index}})": [1, 2, 7] if "gang" in owners else [],
        "num_workers(%c{} : index)": [1, 2, 3, 8],
        "vector_length(%c{} : index)": [1, 7, 32, 50, 64, 100],
    }
    size_clauses = [
        template.format(rng.choice(options)) for template, options in sizes.items() if options and rng.random() < 0.5
    ]
    return Nest(
        kind, "" if kind == "serial" else " ".join(size_clauses), levels, kind == "parallel" and rng.random() < 0.3
    )


def format_program(nests):
    """One entry, `all`, that runs each nest on its own output and total."""
    parameters = ", ".join(f"%out{n}: {OUTPUT}, %total{n}: {SCALAR}" for n in range(len(nests)))
    calls = "".join(
        f"func.call @nest{n}(%out{n}, %total{n}, %zero) : ({OUTPUT}, {SCALAR}, index) -> ()\n"
        for n in range(len(nests))
    )
    functions = "".join(nest.text(f"nest{n}") for n, nest in enumerate(nests))
    return RECIPES + functions + format_function(f"{parameters}, %zero: index", calls, "all")
