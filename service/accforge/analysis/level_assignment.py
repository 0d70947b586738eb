"""The heuristics by which `acc-assign-levels` assigns gang, worker and vector levels to loops."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from math import prod

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType
from xdsl.ir import Operation

from accforge.analysis.dependence import iter_conflicts
from accforge.analysis.gpu_dims import (
    GANG_DIMS,
    VECTOR_DIM,
    WORKER_DIM,
    get_constant_through_casts,
    get_launch_sizes,
    has_one_thread,
)
from accforge.analysis.liveness import is_branch
from accforge.analysis.loop_tree import (
    find_child_loops,
    find_nested_loops,
    get_explicit_dims,
    has_explicit_gangs,
    is_independent,
)
from accforge.analysis.loop_values import LoopValueAnalysis
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.perfect_nests import can_repeat_intervening_code
from accforge.analysis.storage import Storage, may_alias_indirectly
from accforge.analysis.strides import is_best_vector_loop, is_ragged
from accforge.analysis.thread_groups import is_routine_region
from accforge.ir.diagnostics import create_input_error, create_unsupported_error
from accforge.ir.dialects.acc import ComputeRegionOp, ParDim
from accforge.ir.dialects.acc.loops import get_loop_levels
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, OffloadRegion
from accforge.ir.op_utils import iter_child_ops

GANG_DIM = GANG_DIMS[0]
# An inner loop that is known to be shorter than this would leave most of a warp idle.
_MIN_VECTOR_TRIP_COUNT = 16
_UNLIMITED = ParDim.BLOCK_Z.order + 1


@dataclass(frozen=True)
class LevelAssignment:
    loop: acc.LoopOp
    dims: tuple[ParDim, ...] = ()
    reason: str = ""


def choose_levels(
    scope: OffloadRegion, access_analysis: MemoryAccessAnalysis, device_type: DeviceType
) -> list[LevelAssignment]:
    """For each loop in the scope, outer loops first."""
    if has_one_thread(scope, device_type):
        return [LevelAssignment(loop) for loop in find_nested_loops(scope)]
    limit = _UNLIMITED
    if isinstance(scope, ComputeRegionOp) and is_routine_region(scope):
        limit = max(dim.order for dim in scope.launch_dims) + 1
    selector = _LevelSelector(scope, access_analysis, device_type)
    selector.check_nesting(scope, limit)
    return list(selector.assign_nested_loops(scope, limit))


class _LevelSelector:
    """A `limit` is the order of the innermost dimension that enclosing code uses. Lower dimensions are available."""

    def __init__(self, scope: OffloadRegion, access_analysis: MemoryAccessAnalysis, device_type: DeviceType) -> None:
        self.scope = scope
        self.access_analysis = access_analysis
        self.device_type = device_type
        self._get_explicit_dims = cache(
            partial(get_explicit_dims, callees=access_analysis.callees, device_type=device_type)
        )
        self._get_nested_dims = cache(self._collect_nested_dims)
        self.sizes = get_launch_sizes(scope, device_type) if isinstance(scope, ComputeConstruct) else {}
        self.has_explicit_gangs = isinstance(scope, ComputeRegionOp) or has_explicit_gangs(
            scope, access_analysis.callees, device_type
        )
        self.gang_use_count = sum(dim in GANG_DIMS for dim in self._get_nested_dims(scope))
        self.sole_loop = self._find_sole_loop()

    def check_nesting(self, op: Operation, limit: int) -> None:
        for child in iter_child_ops(op):
            dims = self._get_explicit_dims(child)
            if dims and dims[0].order >= limit:
                op_kind = "loop" if isinstance(child, acc.LoopOp) else "call"
                raise create_input_error(
                    child,
                    f"this {op_kind} requires the unavailable parallel dimension {dims[0].value}: levels nest "
                    "as gang, worker, "
                    "vector, and a routine has only its own level and those below",
                )
            self.check_nesting(child, dims[-1].order if dims else limit)

    def assign_nested_loops(
        self, op: Operation, limit: int, *, can_use_gangs: bool = False
    ) -> Iterator[LevelAssignment]:
        for loop in find_child_loops(op):
            assignment = self._assign_loop(
                loop, limit, can_use_gangs or self.has_explicit_gangs or loop is self.sole_loop
            )
            yield assignment
            uses_outer_gang_dim = bool(assignment.dims) and assignment.dims[-1].order > GANG_DIM.order
            inner_limit = assignment.dims[-1].order if assignment.dims else limit
            yield from self.assign_nested_loops(loop, inner_limit, can_use_gangs=uses_outer_gang_dim)

    def _assign_loop(self, loop: acc.LoopOp, limit: int, can_use_gangs: bool) -> LevelAssignment:
        if not is_independent(loop, self.device_type):
            return LevelAssignment(loop)
        explicit_dims = self._get_explicit_dims(loop)
        max_nested_order = max((dim.order for dim in self._get_nested_dims(loop)), default=0)
        available_dims = [dim for dim in (GANG_DIM, WORKER_DIM, VECTOR_DIM) if max_nested_order < dim.order < limit]
        if not explicit_dims and not available_dims:
            return LevelAssignment(loop, reason="no level of parallelism is left for it")
        if not loop.step:
            raise create_unsupported_error(
                loop,
                "not yet implemented: running a loop in parallel whose trip count is not known when it "
                "starts, such as one with a jump out of it; mark it 'seq'",
            )
        reason = ""
        if not can_use_gangs and any(dim in GANG_DIMS for dim in (*explicit_dims, *available_dims)):
            reason = "it has one gang only, because the code around it must run before and after it"
            explicit_dims = [dim for dim in explicit_dims if dim not in GANG_DIMS]
            available_dims = [dim for dim in available_dims if dim not in GANG_DIMS]
        if GANG_DIM in available_dims and self._must_run_gang_redundant(loop):
            reason = reason or "each gang runs all of it, because it works on the gang's private data"
            available_dims.remove(GANG_DIM)
        values = LoopValueAnalysis(loop, self.access_analysis)
        conflict = next(iter_conflicts(values, self._is_private_to_gang), None)
        if explicit_dims:
            return LevelAssignment(
                loop, self._extend_explicit_dims(loop, explicit_dims, [] if conflict else available_dims), reason
            )
        if conflict:
            gang = (GANG_DIM,) if GANG_DIM in available_dims else ()
            return LevelAssignment(loop, gang, f"within a gang, {conflict}")
        return LevelAssignment(
            loop,
            self._select_dims(loop, available_dims, values),
            reason or ("" if available_dims else "no level is left for it"),
        )

    def _extend_explicit_dims(
        self, loop: acc.LoopOp, explicit_dims: list[ParDim], available_dims: list[ParDim]
    ) -> tuple[ParDim, ...]:
        """Add the gang level that the specification implies, or the vector level to a gang loop that would use one
        thread.
        """
        if explicit_dims[0] not in GANG_DIMS:
            return (GANG_DIM, *explicit_dims) if GANG_DIM in available_dims else tuple(explicit_dims)
        # Two gang loops of one length must keep giving the same iterations to the same gang.
        is_only_gang_loop = explicit_dims == [GANG_DIM] and self.gang_use_count == 1 and not self._get_nested_dims(loop)
        if is_only_gang_loop and VECTOR_DIM in available_dims and not self._find_vector_candidates(loop):
            return (GANG_DIM, VECTOR_DIM)
        return tuple(explicit_dims)

    def _select_dims(
        self, loop: acc.LoopOp, available_dims: list[ParDim], values: LoopValueAnalysis
    ) -> tuple[ParDim, ...]:
        inner = self._find_vector_candidates(loop)
        uses_vector = VECTOR_DIM in available_dims and (not inner or is_best_vector_loop(values, inner))
        if (
            not uses_vector
            and GANG_DIM in available_dims
            and WORKER_DIM in available_dims
            and self._should_use_warp_per_row(loop, values)
        ):
            return (GANG_DIM, WORKER_DIM)
        if uses_vector or VECTOR_DIM not in available_dims:
            uses_workers = WORKER_DIM in self.sizes or GANG_DIM not in available_dims
            return tuple(
                dim
                for dim in available_dims
                if dim is not WORKER_DIM or (WORKER_DIM in self.sizes if uses_vector else uses_workers)
            )
        if GANG_DIM in available_dims and not self.has_explicit_gangs and self._is_perfect_outer_loop(loop):
            return (GANG_DIMS[1],)
        return tuple(dim for dim in available_dims if dim is not VECTOR_DIM)[:1]

    def _find_vector_candidates(self, op: Operation) -> list[acc.LoopOp]:
        """Return the loops nested in `op` that could be assigned the vector level."""
        return [
            loop
            for loop in find_nested_loops(op)
            if is_independent(loop, self.device_type)
            and loop.step
            and not self._get_explicit_dims(loop)
            and not is_short_loop(loop)
        ]

    def _should_use_warp_per_row(self, loop: acc.LoopOp, values: LoopValueAnalysis) -> bool:
        """Ragged rows are usually too short for a whole gang, and a warp reduces a row without a barrier."""
        rows = [inner for inner in find_nested_loops(loop) if is_independent(inner, self.device_type)]
        if len(rows) != 1 or isinstance(self.scope, ComputeRegionOp) or VECTOR_DIM in self.sizes:
            return False
        return get_loop_levels(rows[0], self.device_type).vector_length is None and is_ragged(values, rows[0])

    def _is_perfect_outer_loop(self, loop: acc.LoopOp) -> bool:
        """Whether the body is a nest of two vector candidates, plus only code that gangs can run redundantly."""
        inner = find_child_loops(loop)
        if len(inner) != 1 or inner[0].parent_op() is not loop or loop.reduction_operands:
            return False
        if inner[0] not in self._find_vector_candidates(loop) or not self._find_vector_candidates(inner[0]):
            return False
        return can_repeat_intervening_code(loop, inner[0], self.access_analysis)

    def _find_sole_loop(self) -> acc.LoopOp | None:
        """Return the loop of a construct whose other code any number of gangs can run redundantly, else None."""
        if len(self.scope.regions[0].blocks) != 1:
            return None
        ops = list(_iter_ops_through_branches(self.scope))
        loops = [op for op in ops if isinstance(op, acc.LoopOp) and is_independent(op, self.device_type)]
        if not loops:
            return None
        loop = loops[-1]
        written = {access.storage for access in self.access_analysis.get_all_accesses(loop) if access.is_write}
        preceding_ops = set(ops[: ops.index(loop)])
        for op in ops:
            for access in self.access_analysis.get_all_accesses(op) if op is not loop else ():
                if self._is_private_to_gang(access.storage):
                    if op not in preceding_ops and access.storage in written:
                        return None
                elif access.is_write or any(may_alias_indirectly(access.storage, storage) for storage in written):
                    return None
        return loop

    def _must_run_gang_redundant(self, loop: acc.LoopOp) -> bool:
        """Whether implied gangs would leave each private copy partly written, or its own results partly read."""
        if self._has_gang_clause(loop):
            return False
        written = self._find_nonlocal_writes(loop)
        if written and all(map(self._is_private_to_gang, written)):
            return True
        read = {access.storage for access in self.access_analysis.get_all_accesses(loop)} - written
        return not self.gang_varying_storages.isdisjoint(read)

    @cached_property
    def gang_varying_storages(self) -> set[Storage]:
        """The private data that gang loops write, which therefore differs between gangs."""
        written = (
            self._find_nonlocal_writes(loop) for loop in find_nested_loops(self.scope) if self._has_gang_clause(loop)
        )
        return {storage for storages in written for storage in storages if self._is_private_to_gang(storage)}

    def _find_nonlocal_writes(self, loop: acc.LoopOp) -> set[Storage]:
        accesses = self.access_analysis.get_all_accesses(loop)
        return {access.storage for access in accesses if access.is_write and not access.storage.is_allocated_in(loop)}

    def _has_gang_clause(self, loop: acc.LoopOp) -> bool:
        return any(dim in GANG_DIMS for dim in self._get_explicit_dims(loop))

    def _is_private_to_gang(self, storage: Storage) -> bool:
        return storage.is_allocated_in(self.scope) and not isinstance(storage.allocating_op, acc.ReductionOp)

    def _collect_nested_dims(self, op: Operation) -> list[ParDim]:
        return [
            dim
            for child in iter_child_ops(op)
            for dim in (*self._get_explicit_dims(child), *self._get_nested_dims(child))
        ]


def _iter_ops_through_branches(parent: Operation) -> Iterator[Operation]:
    """The ops that run at most once, in order."""
    for op in iter_child_ops(parent):
        is_simple_branch = is_branch(op) and all(len(region.blocks) <= 1 for region in op.regions)
        yield from _iter_ops_through_branches(op) if is_simple_branch else (op,)


def is_short_loop(loop: acc.LoopOp, threshold: int = _MIN_VECTOR_TRIP_COUNT) -> bool:
    """Whether `loop` is known to have fewer than `threshold` iterations."""
    constant_bounds = [
        list(map(get_constant_through_casts, bounds))
        for bounds in zip(loop.lowerbound, loop.upperbound, loop.step, strict=True)
    ]
    trip_counts = [
        abs((upper - lower) // step)
        for lower, upper, step in constant_bounds
        if lower is not None and upper is not None and step
    ]
    return len(trip_counts) == len(constant_bounds) and prod(trip_counts) < threshold
