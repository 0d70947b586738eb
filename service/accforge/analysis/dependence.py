"""Whether the iterations of an `acc.loop` are independent (OpenACC 3.3, section 2.9.7)."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import OpResult, SSAValue

from accforge.analysis.delinearization import find_constrained_variables
from accforge.analysis.entities import get_source_name, iter_base_entities
from accforge.analysis.loop_values import Invariant, LinearExpr, LoopValueAnalysis, add_scaled, get_varying_terms
from accforge.analysis.memory_access import MemoryAccess
from accforge.analysis.reduction_matching import is_commutative_atomic_update
from accforge.analysis.scalars import group_by_storage
from accforge.analysis.storage import UNKNOWN_STORAGE, Storage, may_overlap
from accforge.ir.builder import get_constant_int
from accforge.ir.interfaces import memory

# Marks a store that copies out the last value of a scalar that is private to each iteration.
LAST_VALUE = "acc.last_value"


@dataclass(frozen=True)
class Conflict:
    """Two iterations may access the same memory, and one of them writes it."""

    write: MemoryAccess
    other: MemoryAccess

    @property
    def requires_aliasing(self) -> bool:
        """Whether the conflict can occur only if two different variables alias."""
        return self.write.storage != self.other.storage and UNKNOWN_STORAGE not in (
            self.write.storage,
            self.other.storage,
        )

    def __str__(self) -> str:
        for access in (self.write, self.other):
            if access.storage == UNKNOWN_STORAGE:
                return f"the effects of '{access.op.name}' are unknown"
        if self.requires_aliasing:
            return f"{format_variable(self.write)} may overlap {format_variable(self.other)}"
        return f"iterations may depend on each other through {format_variable(self.write)}"


@dataclass(frozen=True)
class _AccessPath:
    """The components and subscripts that lead from a loop-invariant array or record to the accessed memory."""

    base: Invariant
    steps: tuple[str | LinearExpr, ...]


def format_variable(access: MemoryAccess) -> str:
    names = (get_source_name(value) for value in iter_base_entities(access.address)) if access.address else ()
    name = next(filter(None, names), access.storage.root)
    return f"'{name}'" if isinstance(name, str) else "an unnamed variable"


def iter_conflicts(
    values: LoopValueAnalysis, is_relevant: Callable[[Storage], bool] = lambda _: True
) -> Iterator[Conflict]:
    """Yield at most one conflict for each pair of storages that outlive an iteration and satisfy `is_relevant`."""
    groups: dict[Storage, dict[object, tuple[MemoryAccess, _AccessPath | None]]] = defaultdict(dict)
    accesses_by_storage = group_by_storage(values.accesses)
    for access in values.accesses:
        if not access.storage.is_allocated_in(values.loop) and LAST_VALUE not in access.op.attributes:
            path = _compute_access_path(access, values)
            groups[access.storage].setdefault(_get_access_key(access, path), (access, path))
    for storage, group in groups.items():
        writes = [(access, path) for access, path in group.values() if access.is_write]
        if not writes or not is_relevant(storage):
            continue
        is_commutative = is_commutative_atomic_update(accesses_by_storage[storage])
        for (write, path), (other, other_path) in product(() if is_commutative else writes, group.values()):
            if not _is_disjoint_across_iterations(path, other_path, values):
                yield Conflict(write, other)
                break
        for other_storage, others in groups.items():
            if other_storage != storage and is_relevant(other_storage) and may_overlap(storage, other_storage):
                yield Conflict(writes[0][0], next(iter(others.values()))[0])


def _get_access_key(access: MemoryAccess, path: _AccessPath | None) -> tuple[object, ...]:
    steps = path and tuple(step if isinstance(step, str) else frozenset(step.items()) for step in path.steps)
    return (access.is_write, path and path.base, steps)


def _compute_access_path(access: MemoryAccess, values: LoopValueAnalysis) -> _AccessPath | None:
    if access.address is None:
        return None
    element_access = memory.get_element_access(access.op)
    steps: list[str | LinearExpr] = (
        [values.get_linear_expr(index) for index in element_access.indices] if element_access else []
    )
    address = access.address
    while isinstance(address, OpResult) and (derived := memory.get_address_derivation(address.op)) is not None:
        if isinstance(address.op, memref.SubviewOp) and not values.get_invariant(address):
            steps = _get_subview_subscripts(address.op, values)
        elif derived.indices is None and derived.field is None:
            # A view of an array may have other lower bounds, so subscripts do not carry over to it.
            if not derived.is_complete_view or steps or values.get_invariant(address):
                break
        else:
            steps[:0] = (
                *([derived.field] if derived.field else ()),
                *map(values.get_linear_expr, derived.indices or ()),
            )
        address = derived.base
    base = values.get_invariant(address)
    return None if base is None else _AccessPath(base, tuple(steps))


def _get_subview_subscripts(op: memref.SubviewOp, values: LoopValueAnalysis) -> list[str | LinearExpr]:
    """Return the subscript of each dimension of size one, and an opaque value for each other dimension."""
    dynamic = iter(op.offsets)
    offsets: list[LinearExpr] = [
        values.get_linear_expr(next(dynamic)) if offset == DYNAMIC_INDEX else {None: int(offset)}
        for offset in op.static_offsets.get_values()
    ]
    sizes = op.static_sizes.get_values()
    return [offset if size == 1 else {op.result: 1} for offset, size in zip(offsets, sizes, strict=True)]


def _is_disjoint_across_iterations(a: _AccessPath | None, b: _AccessPath | None, values: LoopValueAnalysis) -> bool:
    """Whether `a` and `b` can refer to the same element only within one iteration."""
    if a is None or b is None or a.base != b.base:
        return False
    loop = values.loop
    steps: dict[SSAValue, SSAValue] = dict(zip(loop.region.blocks[0].args, loop.step, strict=False))
    unconstrained = set(steps)
    for step_a, step_b in zip(a.steps, b.steps, strict=False):
        if isinstance(step_a, str) or isinstance(step_b, str):
            if step_a != step_b:
                return isinstance(step_a, str) and isinstance(step_b, str)
            continue
        difference = add_scaled(step_a, step_b, -1)
        varying = [term for term in step_a if isinstance(term, SSAValue) and term in steps]
        if len(difference) > 1 or len(varying) > 1 or varying != get_varying_terms(step_a):
            unconstrained -= find_constrained_variables(step_a, step_b, values, steps)
            continue
        distance = difference[None]
        if not distance:
            unconstrained.difference_update(varying)
        elif not varying or distance % (step_a[varying[0]] * (get_constant_int(steps[varying[0]]) or 1)):
            return True
    return bool(steps) and not unconstrained
