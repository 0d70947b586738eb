"""The array window that the threads of a vector loop read, for the `cache` directive (OpenACC 3.3, section 2.10).

A window is derived from the loads that every iteration executes, not from the section in the directive. So it is always
in bounds and present on the device, and an incorrect section cannot cause a wrong result. Other loads are unchanged.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from math import prod

from xdsl.dialects import scf
from xdsl.dialects.builtin import AnyFloat, ComplexType, IntegerType
from xdsl.ir import Operation, OpResult, SSAValue

from accforge.analysis.loop_values import Invariant, LinearValueAnalysis
from accforge.analysis.storage import Storage, find_storage
from accforge.analysis.thread_groups import get_distributed_dims
from accforge.ir.builder import get_constant_int
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.folding import is_volatile


@dataclass(frozen=True)
class Subscript:
    """`value` is the sum of loop-invariant terms, `constant`, and multiples of induction variables."""

    value: SSAValue
    constant: int
    # The vector loop's variables, each with coefficient 1, and the coefficients of inner sequential loop variables.
    lane_variables: tuple[SSAValue, ...]
    coefficients: Mapping[SSAValue, int]
    # The range of `constant` plus the terms of the sequential loops.
    min_offset: int
    max_offset: int


@dataclass(frozen=True)
class WindowRead:
    load: Operation
    # The op that takes the subscripts: the load, or the op that makes its address.
    indexing_op: Operation
    subscripts: tuple[Subscript, ...]
    execution_count: int


@dataclass(frozen=True)
class Window:
    """Reads whose subscripts differ only by constants and multiples of sequential loop variables."""

    reads: tuple[WindowRead, ...]

    @property
    def rank(self) -> int:
        return len(self.reads[0].subscripts)

    def get_lane_variables(self, axis: int) -> tuple[SSAValue, ...]:
        return self.reads[0].subscripts[axis].lane_variables

    def get_min_offset(self, axis: int) -> int:
        return min(read.subscripts[axis].min_offset for read in self.reads)

    def get_span(self, axis: int) -> int:
        """How many elements one iteration covers."""
        return max(read.subscripts[axis].max_offset for read in self.reads) - self.get_min_offset(axis) + 1

    def compute_shape(self, trip_counts: Mapping[SSAValue, int]) -> list[int]:
        return [
            self.get_span(axis) + sum(trip_counts[lane] - 1 for lane in self.get_lane_variables(axis))
            for axis in range(self.rank)
        ]

    @property
    def is_lane_dependent(self) -> bool:
        """False if all iterations read the same elements."""
        return any(map(self.get_lane_variables, range(self.rank)))


def is_normalized_loop(loop: scf.ParallelOp) -> bool:
    return all(get_constant_int(lower) == 0 for lower in loop.lowerBound) and all(
        get_constant_int(s) == 1 for s in loop.step
    )


def find_cache_windows(loop: scf.ParallelOp, storage: Storage, values: LinearValueAnalysis) -> list[Window]:
    groups: defaultdict[Hashable, list[WindowRead]] = defaultdict(list)
    for op, trip_counts in _iter_unconditional_ops(loop, {}, values):
        load_access = memory.get_element_access(op)
        if (
            load_access is None
            or load_access.is_store
            or is_volatile(op)
            or find_storage(load_access.address) != storage
        ):
            continue
        if isinstance(load_access.value.type, IntegerType | AnyFloat | ComplexType) and (
            keyed_read := _analyze_read(op, load_access, trip_counts, values)
        ):
            groups[keyed_read[0]].append(keyed_read[1])
    return [Window(tuple(reads)) for reads in groups.values()]


_TripCounts = Mapping[SSAValue, int]


def _iter_unconditional_ops(
    loop: Operation, trip_counts: _TripCounts, values: LinearValueAnalysis
) -> Iterator[tuple[Operation, _TripCounts]]:
    """The ops that each iteration runs, with the trip counts of the sequential loops around them."""
    for op in loop.regions[0].block.ops:
        yield op, trip_counts
        if isinstance(op, scf.ParallelOp) and not get_distributed_dims(op) and is_normalized_loop(op):
            upper_bounds = list(op.upperBound)
        elif isinstance(op, scf.ForOp) and get_constant_int(op.lb) == 0 and get_constant_int(op.step) == 1:
            upper_bounds = [op.ub]
        else:
            continue
        linear_bounds = [values.get_linear_expr(upper) for upper in upper_bounds]
        if all(set(bound) == {None} and bound[None] > 0 for bound in linear_bounds):
            inner_trip_counts = {
                variable: bound[None] for variable, bound in zip(op.regions[0].block.args, linear_bounds, strict=False)
            }
            yield from _iter_unconditional_ops(op, {**trip_counts, **inner_trip_counts}, values)


def _analyze_read(
    load: Operation, load_access: memory.ElementAccess, trip_counts: _TripCounts, values: LinearValueAnalysis
) -> tuple[Hashable, WindowRead] | None:
    """Return the key of the window that `load` belongs to and its read, or None if its subscripts are not supported."""
    indexing_op, array, indices = load, load_access.address, load_access.indices
    if (
        not indices
        and isinstance(array, OpResult)
        and (derived := memory.get_address_derivation(array.op))
        and derived.indices
    ):
        indexing_op, array, indices = array.op, derived.base, derived.indices
    invariants = [values.get_invariant(operand) for operand in indexing_op.operands if operand not in indices]
    # Subscript operands are identified by SSA value, so each must be distinct from every other operand.
    if not indices or None in invariants or len(set(indices)) + len(invariants) != len(indexing_op.operands):
        return None
    window_key: list[Hashable] = [indexing_op.name, *indexing_op.properties.items(), *invariants]
    subscripts = []
    for index in indices:
        linear = values.get_linear_expr(index)
        lane_variables = tuple(lane for lane in values.loop.regions[0].block.args if linear.get(lane) == 1)
        coefficients = {variable: linear[variable] for variable in trip_counts if variable in linear}
        invariant_terms = frozenset(term for term in linear.items() if isinstance(term[0], Invariant))
        if len(lane_variables) + len(coefficients) + len(invariant_terms) != len(linear) - (None in linear):
            return None
        last_offsets = [coefficient * (trip_counts[variable] - 1) for variable, coefficient in coefficients.items()]
        constant = linear.get(None, 0)
        min_offset, max_offset = (constant + sum(extremum(end, 0) for end in last_offsets) for extremum in (min, max))
        subscripts.append(Subscript(index, constant, lane_variables, coefficients, min_offset, max_offset))
        window_key.append((lane_variables, invariant_terms))
    return tuple(window_key), WindowRead(load, indexing_op, tuple(subscripts), prod(trip_counts.values()))
