"""Keep the arrays of `cache` in shared memory, where that is legal and saves loads (OpenACC 3.3, section 2.10).

    scf.parallel (%i) = (%c0) to (%n) step (%c1) {      scf.parallel (%chunk) ... {
      %near = acc.cache varPtr(%a) bounds(...)            %window = acc.gpu_shared_memory : memref<130xf64, workgroup>
      ... %near[%i], %near[%i + 2] ...             =>     scf.parallel (%k) ... { %window[%k] = %a[%chunk * 128 + %k] }
    } {acc.par_dims = [block_x, thread_x]}                scf.parallel (%t) ... { ... %window[%t], %window[%t + 2] ... }
                                                        } {acc.par_dims = [block_x]}

The directive applies to the vector loop around it, or else to the vector loops that follow it in its block.
A remark reports the result, or why the array stays in global memory.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

from xdsl.dialects import acc, scf
from xdsl.dialects.acc import DeviceType
from xdsl.dialects.builtin import AnyFloat, ComplexType
from xdsl.ir import Operation, OpResult, SSAValue

from accforge.analysis.cache_windows import Window, find_cache_windows, is_normalized_loop
from accforge.analysis.callees import CalleeResolver
from accforge.analysis.gpu_dims import VECTOR_DIM
from accforge.analysis.integer_ranges import IntegerRangeAnalysis
from accforge.analysis.loop_values import LinearValueAnalysis
from accforge.analysis.memory_access import MemoryAccess, MemoryAccessAnalysis
from accforge.analysis.storage import UNKNOWN_STORAGE, Storage, find_storage, is_whole_storage, may_overlap
from accforge.analysis.thread_groups import (
    MAX_THREADS_PER_BLOCK,
    get_constant_width,
    get_distributed_dims,
    get_thread_dims,
    get_thread_group,
    is_routine_region,
)
from accforge.ir.dialects.acc import ComputeRegionOp, ReductionCombineRegionOp, ReductionInitOp
from accforge.ir.dialects.acc.data import get_var_name
from accforge.ir.interfaces.types import get_type_bytes, get_variable_model
from accforge.ir.walk import find_ops
from accforge.passes.gpu.cached_reads import cache_window, split_into_chunks
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.region_utils import erase_op

# The copy costs a load, a store and two barriers, so each element must be read at least this many times.
_MIN_REUSE_FACTOR = 1.5


@dataclass(frozen=True)
class CacheWindows(Pass):
    """Read the arrays that cache directives name from shared memory, where a vector loop reuses their elements."""

    name = "acc-cache-windows"

    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")
    shared_memory: int = define_option(10 * 1024, "The bytes of shared memory that one kernel's windows may take.")

    def run(self, op: Operation, report: PassReport) -> None:
        directives: defaultdict[ComputeRegionOp, list[acc.CacheOp]] = defaultdict(list)
        for directive in find_ops(op, acc.CacheOp):
            if regions := [outer for outer in _iter_ancestors(directive) if isinstance(outer, ComputeRegionOp)]:
                directives[regions[0]].append(directive)
        for region, region_directives in directives.items():
            _KernelCacher(
                region, MemoryAccessAnalysis(CalleeResolver(self.device_type)), self.shared_memory
            ).apply_directives(region_directives, report)


class _KernelCacher:
    def __init__(self, region: ComputeRegionOp, access_analysis: MemoryAccessAnalysis, budget_bytes: int) -> None:
        self.region = region
        self.access_analysis = access_analysis
        self.remaining_bytes = budget_bytes
        self.thread_count = prod(get_constant_width(region, dim) or 0 for dim in get_thread_dims(region))
        accesses = access_analysis.get_nested_accesses(region)
        self.written_storage = _collect_written_storage(accesses)
        self.addresses = {access.storage: access.address for access in accesses if access.address is not None}

    def apply_directives(self, directives: list[acc.CacheOp], report: PassReport) -> None:
        directive_loops = [(directive, _find_vector_loops(directive)) for directive in directives]
        # Without the directives, an array's address no longer depends on the section's bounds.
        for directive in directives:
            directive.acc_var.replace_all_uses_with(directive.var)
        for directive, loops in directive_loops:
            initial_bytes, name = (
                self.remaining_bytes,
                repr(get_var_name(directive)) if get_var_name(directive) else "This array",
            )
            data = self._get_data_address(directive.var)
            reason = self._find_rejection_reason(directive, find_storage(data, on_host=True)) or (
                "" if loops else "no vector loop reads it"
            )
            reasons = [reason] if reason else [self._cache_in_loop(loop, find_storage(data)) for loop in loops]
            if all(reasons):
                report.emit_remark(directive, f"{name} is not cached: {reasons[0]}")
            else:
                report.emit_remark(
                    directive, f"{name} is cached in {initial_bytes - self.remaining_bytes} bytes of shared memory"
                )
        for directive in directives:
            erase_op(directive)

    def _get_data_address(self, variable: SSAValue) -> SSAValue:
        """Return the address of the data of `variable`. For an allocatable or a pointer, that is one load away."""
        model, storage = get_variable_model(variable.type), find_storage(variable)
        if model is None or get_variable_model(model.get_var_type(variable.type)) is None:
            return variable
        return self.addresses.get(Storage(storage.root, storage.indirections + 1), variable)

    def _find_rejection_reason(self, directive: acc.CacheOp, storage: Storage) -> str:
        if is_routine_region(self.region) or not self.thread_count:
            return "the number of threads in a gang is known only at run time"
        if storage.allocating_op is not None and self.region.is_ancestor(storage.allocating_op):
            return "it is private, and placed as other private variables are"
        if storage in self.written_storage:
            return "the kernel writes it"
        is_readonly = _is_readonly(directive) and is_whole_storage(directive.var)
        if not is_readonly and any(may_overlap(storage, other) for other in self.written_storage):
            return "it may overlap what the kernel writes; 'readonly' promises that it does not"
        return ""

    def _cache_in_loop(self, loop: scf.ParallelOp, storage: Storage) -> str:
        """Cache `storage` in `loop`. Return an empty string on success, otherwise the reason for the failure."""
        if not get_thread_group(loop).is_block or not is_normalized_loop(loop) or loop.results:
            return "its vector loop does not run on all the threads of a gang"
        values = LinearValueAnalysis(loop, self.access_analysis)
        windows = find_cache_windows(loop, storage, values)
        if not windows or not self._has_invariant_subscripts(values):
            return "no subscripts that every iteration reads are a loop variable plus a constant"
        has_gangs = any(dim.is_block for dim in get_distributed_dims(loop))
        get_upper_bound = IntegerRangeAnalysis().get_upper_bound
        trip_counts = dict[SSAValue, int](zip(loop.body.block.args, map(get_upper_bound, loop.upperBound), strict=True))
        needs_chunks = has_gangs or (
            any(window.is_lane_dependent for window in windows) and prod(trip_counts.values()) > MAX_THREADS_PER_BLOCK
        )
        if needs_chunks and len(trip_counts) > 1:
            return "its loop is collapsed; a tile clause would bound the window"
        if needs_chunks and _has_reduction(loop):
            return "its loop has a reduction"
        if needs_chunks:
            trip_counts = dict.fromkeys(trip_counts, self.thread_count)
        reused = [window for window in windows if _is_reused(window, trip_counts)]
        if not reused:
            return "too few of its elements are read more than once"
        if sum(_compute_window_bytes(window, trip_counts) for window in reused) > self.remaining_bytes:
            return f"it needs more than the {self.remaining_bytes} bytes of shared memory that are left"
        if needs_chunks:
            split_into_chunks(loop, self.thread_count)
            return self._cache_in_loop(loop, storage)
        for window in reused:
            self.remaining_bytes -= _compute_window_bytes(window, trip_counts)
            cache_window(loop, window, window.compute_shape(trip_counts), values)
        return ""

    def _has_invariant_subscripts(self, values: LinearValueAnalysis) -> bool:
        """`LinearValueAnalysis` treats storage that the loop does not write directly as invariant, so rule out
        aliasing.
        """
        written = _collect_written_storage(values.accesses)
        subscript_sources = (
            find_storage(access.address, on_host=True)
            for access in values.accesses
            if access.address is not None and any(_may_be_in_address(result, values) for result in access.op.results)
        )
        return not any(
            may_overlap(read, other)
            and (read.allocating_op is None or self.access_analysis.may_escape(read.allocating_op.results[0]))
            for read in set(subscript_sources)
            for other in written - {read}
        )


def _may_be_in_address(value: SSAValue, values: LinearValueAnalysis) -> bool:
    is_analyzable = values.get_invariant(value) is not None or set(values.get_linear_expr(value)) != {value}
    return is_analyzable and not isinstance(value.type, AnyFloat | ComplexType)


def _iter_ancestors(op: Operation) -> Iterator[Operation]:
    while (parent := op.parent_op()) is not None:
        yield (op := parent)


def _collect_written_storage(accesses: list[MemoryAccess]) -> set[Storage]:
    writes = (access for access in accesses if access.is_write and not _is_reduction_copy(access.storage))
    return {
        UNKNOWN_STORAGE if access.address is None else find_storage(access.address, on_host=True) for access in writes
    }


def _is_reduction_copy(storage: Storage) -> bool:
    return (
        not storage.indirections and isinstance(storage.root, OpResult) and isinstance(storage.root.op, ReductionInitOp)
    )


def _is_readonly(directive: acc.CacheOp) -> bool:
    return any("readonly" in str(directive.properties.get(key, "")) for key in ("dataClause", "modifiers"))


def _find_vector_loops(directive: acc.CacheOp) -> list[scf.ParallelOp]:
    candidates = list(_iter_ancestors(directive))
    next_op = directive.next_op
    while next_op is not None:
        candidates += find_ops(next_op, scf.ParallelOp)
        next_op = next_op.next_op
    return [op for op in candidates if isinstance(op, scf.ParallelOp) and VECTOR_DIM in get_distributed_dims(op)]


def _has_reduction(loop: scf.ParallelOp) -> bool:
    assert loop.parent is not None
    return any(isinstance(op, ReductionCombineRegionOp) and get_distributed_dims(op) for op in loop.parent.ops)


def _is_reused(window: Window, trip_counts: dict[SSAValue, int]) -> bool:
    read_count = prod(max(count, 0) for count in trip_counts.values()) * sum(
        read.execution_count for read in window.reads
    )
    return read_count > 0 and read_count >= _MIN_REUSE_FACTOR * prod(window.compute_shape(trip_counts))


def _compute_window_bytes(window: Window, trip_counts: dict[SSAValue, int]) -> int:
    return prod(window.compute_shape(trip_counts)) * (get_type_bytes(window.reads[0].load.results[0].type) or 16)
