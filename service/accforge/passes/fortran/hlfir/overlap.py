"""Whether an array assignment can store each element as soon as it is computed."""

from collections.abc import Hashable
from dataclasses import replace

from xdsl.dialects import arith
from xdsl.ir import Block, Operation, OpResult, SSAValue

from accforge.analysis.loop_values import Invariant, LinearExpr, add_scaled, is_within_size_limit
from accforge.analysis.memoization import RecursiveMemo
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.storage import Storage, find_storage, may_overlap
from accforge.ir.builder import get_constant_int
from accforge.ir.dialects.fir.array_ops import ArrayCoor
from accforge.ir.dialects.fir.coordinates import CoordinateOf
from accforge.ir.dialects.fir.memory_ops import Load
from accforge.ir.dialects.fir.types import is_descriptor_reference
from accforge.ir.dialects.fir.variables import split_bounds
from accforge.ir.interfaces import memory
from accforge.passes.fortran.hlfir.views import get_host_value

# How far back from a load to look for the last write. Loads of one statement lie close together.
_MAX_LOOKBACK_OPS = 200


def may_share_memory(a: Storage, b: Storage) -> bool:
    return may_overlap(_map_to_host_storage(a), _map_to_host_storage(b))


def _map_to_host_storage(storage: Storage) -> Storage:
    """Follow a kernel's argument back to the variable, whose declaration says what it may overlap."""
    source = get_host_value(storage.root) if isinstance(storage.root, SSAValue) else None
    if source is None:
        return storage
    outer = _map_to_host_storage(find_storage(source))
    # The no-alias guarantee of an allocatable covers its data, but not what a pointer component points to.
    is_covered = not storage.indirections or (storage.indirections == 1 and is_descriptor_reference(source.type))
    is_unaliased = storage.is_unaliased or (outer.is_unaliased and is_covered)
    return replace(outer, indirections=outer.indirections + storage.indirections, is_unaliased=is_unaliased)


def is_safe_in_place(loop: Operation, store: Operation, access_analysis: MemoryAccessAnalysis) -> bool:
    """Whether no iteration of the nest reads what `store` wrote in another."""
    target = store.operands[1]
    written, numbering = find_storage(target), _ValueNumbering(loop)
    return all(
        access.address is not None and numbering.is_independent(target, access.address)
        for access in access_analysis.get_nested_accesses(loop)
        if access.op is not store
        and not access.storage.is_allocated_in(loop)
        and may_share_memory(written, access.storage)
    )


class _ValueNumbering:
    """Assigns equal numbers to equivalent values, because flang recomputes each subscript."""

    def __init__(self, loop: Operation) -> None:
        self._loop = loop
        self._get_value_number = RecursiveMemo(self._compute_value_number)
        self._get_linear_expr = RecursiveMemo(self._expand_value)
        self._numbers: dict[Hashable, Invariant] = {}
        self._varying: set[object] = set()

    def is_independent(self, written: SSAValue, read: SSAValue) -> bool:
        """Whether the read is of memory that is never written, or is written only in its own iteration."""
        (base, steps), (other_base, other_steps) = self._compute_access_path(written), self._compute_access_path(read)
        if base != other_base:
            return False
        for write_step, read_step in zip(steps, other_steps, strict=False):
            if isinstance(write_step, str) or isinstance(read_step, str):
                if write_step != read_step:
                    return isinstance(write_step, str) and isinstance(read_step, str)
            elif (
                write_step != read_step
                and set(add_scaled(write_step, read_step, -1)) == {None}
                and self._varying.isdisjoint(write_step)
            ):
                return True
        rest = (step for step in steps[len(other_steps) :] if not isinstance(step, str))
        is_same = all(write_step == read_step for write_step, read_step in zip(steps, other_steps, strict=False))
        return is_same and all(map(self._varying.isdisjoint, rest))

    def _compute_access_path(self, address: SSAValue) -> tuple[Invariant, list[str | LinearExpr]]:
        """The variable, and the components and zero-based subscripts that lead from it to the address."""
        op = address.owner
        steps: list[str | LinearExpr]
        if isinstance(op, ArrayCoor) and op.slice is None:
            lower_bounds: list[LinearExpr] = [*map(self._get_linear_expr, split_bounds(op.shape)[0])] or [
                {None: 1}
            ] * len(op.indices)
            steps = [
                add_scaled(self._get_linear_expr(index), lower, -1)
                for index, lower in zip(op.indices, lower_bounds, strict=True)
            ]
        elif isinstance(op, CoordinateOf):
            steps = [step if isinstance(step, str) else self._get_linear_expr(step) for step in op.path]
        else:
            return self._get_value_number(address), []
        base, first = self._compute_access_path(op.operands[0])
        return base, first + steps

    def _expand_value(self, value: SSAValue) -> LinearExpr:
        op = value.owner
        if (number := get_constant_int(value)) is not None:
            return {None: number}
        if isinstance(op, arith.AddiOp | arith.SubiOp):
            total = add_scaled(
                self._get_linear_expr(op.lhs), self._get_linear_expr(op.rhs), 1 if isinstance(op, arith.AddiOp) else -1
            )
            if is_within_size_limit(total):
                return total
        source = memory.get_integer_cast_source(op) if isinstance(op, Operation) else None
        return {None: 0, self._get_value_number(value): 1} if source is None else self._get_linear_expr(source)

    def _compute_value_number(self, value: SSAValue) -> Invariant:
        op, inside = value.owner, self._loop.is_ancestor(value.owner)
        key: Hashable = value
        varies = inside
        if isinstance(value, OpResult) and isinstance(op, Operation) and not op.regions:
            is_load = isinstance(op, Load) and not inside
            if is_load or memory.get_memory_effects(op) == memory.NO_EFFECTS:
                operands = tuple(map(self._get_value_number, op.operands))
                key = (
                    op.name,
                    value.index,
                    value.type,
                    *op.properties.items(),
                    operands,
                    is_load and _find_last_clobber(op),
                )
                varies = not self._varying.isdisjoint(operands)
        value_number = self._numbers.setdefault(key, Invariant(len(self._numbers)))
        if varies:
            self._varying.add(value_number)
        return value_number


def _find_last_clobber(load: Operation) -> Operation | Block | None:
    """The last op in front of the load that may have changed memory. Loads that share it see the same values."""
    op = load
    for _ in range(_MAX_LOOKBACK_OPS):
        if op.prev_op is None:
            return op.parent
        op = op.prev_op
        effects = memory.get_memory_effects(op)
        if effects is None or effects.writes or (op.regions and op.dialect_name() != "hlfir"):
            return op
    return load
