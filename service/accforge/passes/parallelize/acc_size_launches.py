"""Set `num_gangs`, `num_workers` and `vector_length` on every construct (OpenACC 3.3, sections 2.5.10 to 2.5.12).

    acc.parallel {                               %gangs = min(max(ceil(%n / 128), 1), 65535)
      acc.loop gang vector ... to (%n)    =>     acc.parallel num_gangs({%gangs}) vector_length(%c128) ... {
    }                                              acc.loop gang vector ... to (%n)
                                                 }

Loops stride over the whole launch, so any size gives the same result; only a `parallel` construct's own
`num_gangs` has a meaning, and it is kept.
"""

from dataclasses import dataclass
from functools import reduce

from xdsl.dialects import acc, arith
from xdsl.dialects.acc import DeviceType
from xdsl.ir import Operation, SSAValue

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.gpu_dims import (
    GANG_DIMS,
    VECTOR_DIM,
    WORKER_DIM,
    get_constant_through_casts,
    get_launch_sizes,
    has_one_thread,
)
from accforge.analysis.loop_tree import (
    find_device_scopes,
    find_nested_loops,
    get_constant_trip_count,
    get_explicit_dims,
)
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.overlap import CHECK_OVERLAP, MAX_ALIAS_PAIRS, find_may_alias_pairs
from accforge.analysis.thread_groups import MAX_THREADS_PER_BLOCK, WARP_SIZE
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc import ParDim
from accforge.ir.dialects.acc.device_types import NUM_GANGS, NUM_WORKERS, VECTOR_LENGTH
from accforge.ir.dialects.acc.loops import get_inclusive_upper_bounds, get_loop_levels
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.types import VariableTypeCategory, get_variable_model
from accforge.ir.walk import walk_ops
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.parallelize.host_values import HostValueEvaluator
from accforge.passes.utils.index_math import Index, IndexBuilder, get_static_value
from accforge.passes.utils.predication import emit_compare, emit_conjunction
from accforge.passes.utils.recipes import get_privatizing_operands

_MAX_GANGS = 65535
# Enough to occupy every multiprocessor. Used when the trip count is unknown, or each gang has private arrays.
_RESIDENT_GANGS = 1024
# The gangs that are resident on a large GPU: 128 multiprocessors with 16 gangs of 128 threads each.
_GANGS_PER_WAVE = 2048
# Computing a thread's first index costs more than a short body. Beyond two waves, this many iterations amortize it.
_ITERATIONS_PER_THREAD = 8


@dataclass(frozen=True)
class SizeLaunches(Pass):
    """Choose the number of gangs, workers and vector lanes of each compute construct."""

    name = "acc-size-launches"

    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")
    threads: int = define_option(128, "The threads in a gang, where the program specifies none.")

    def run(self, op: Operation, report: PassReport) -> None:
        access_analysis = MemoryAccessAnalysis(CalleeResolver(self.device_type))
        for construct in find_device_scopes(op):
            if isinstance(construct, acc.ParallelOp | acc.KernelsOp) and not has_one_thread(
                construct, self.device_type
            ):
                _LaunchSizer(construct, access_analysis, self.device_type, report).apply(
                    min(max(self.threads, 1), MAX_THREADS_PER_BLOCK)
                )


class _LaunchSizer:
    def __init__(
        self,
        construct: acc.ParallelOp | acc.KernelsOp,
        access_analysis: MemoryAccessAnalysis,
        device_type: DeviceType,
        report: PassReport,
    ) -> None:
        self.construct = construct
        self.access_analysis = access_analysis
        self.device_type = device_type
        self.report = report
        self.host_values = HostValueEvaluator(construct, access_analysis)
        self.math = IndexBuilder(Builder.before(construct))
        self.dims_by_op = {
            op: dims
            for op in walk_ops(construct.region)
            if (dims := get_explicit_dims(op, access_analysis.callees, device_type))
        }
        self.requested_sizes = self._collect_requested_sizes()

    def apply(self, thread_count: int) -> None:
        vector_length = self._choose_vector_length(thread_count)
        sizes = {VECTOR_DIM: vector_length, WORKER_DIM: self._choose_num_workers(thread_count, vector_length)}
        rank = max(
            (index for index, dim in enumerate(GANG_DIMS) if dim in self.requested_sizes or self._is_dim_used(dim)),
            default=0,
        )
        for dim in reversed(GANG_DIMS[: rank + 1]):
            sizes[dim] = self._choose_num_gangs(dim, sizes)
        values = {dim: self.math.materialize(size) for dim, size in sizes.items()}
        if self.construct.attributes.pop(CHECK_OVERLAP, None) is not None:
            values = self._serialize_on_overlap(values)
        for clause, dims in ((NUM_GANGS, GANG_DIMS), (NUM_WORKERS, (WORKER_DIM,)), (VECTOR_LENGTH, (VECTOR_DIM,))):
            clause.clear(self.construct)
            clause.set_values(self.construct, [values[dim] for dim in dims if dim in values])

    def _collect_requested_sizes(self) -> dict[ParDim, Index]:
        requested: dict[ParDim, SSAValue] = get_launch_sizes(self.construct, self.device_type)
        for loop, dims in self.dims_by_op.items():
            if isinstance(loop, acc.LoopOp):
                levels = get_loop_levels(loop, self.device_type)
                for dim, size in (
                    (dims[0], levels.gang_num),
                    (WORKER_DIM, levels.worker_num),
                    (VECTOR_DIM, levels.vector_length),
                ):
                    if size is not None and dim not in requested and self.host_values.can_compute(size):
                        requested[dim] = self.host_values.compute(size)
        return {dim: get_constant_through_casts(size) or size for dim, size in requested.items()}

    def _is_dim_used(self, dim: ParDim) -> bool:
        """Whether any op uses `dim`. A routine may use its own level and all lower levels."""
        return any(
            dim in dims if isinstance(op, acc.LoopOp) else dim.order <= dims[0].order
            for op, dims in self.dims_by_op.items()
        )

    def _choose_vector_length(self, thread_count: int) -> Index:
        if not self._is_dim_used(VECTOR_DIM):
            return 1
        requested = self.requested_sizes.get(VECTOR_DIM)
        if not any(map(self._needs_worker_barrier, self.dims_by_op)):
            default = WARP_SIZE if self._is_dim_used(WORKER_DIM) else self._compute_active_lanes(thread_count)
            return default if requested is None else self._clamp_size(requested, MAX_THREADS_PER_BLOCK, "vector_length")
        if requested is not None and get_static_value(requested) != WARP_SIZE:
            reason = "the lanes of one worker, or of a routine, synchronize as a warp"
            self.report.emit_remark(self.construct, f"vector_length is {WARP_SIZE} here, because {reason}")
        return WARP_SIZE

    def _compute_active_lanes(self, thread_count: int) -> int:
        """Round the longest vector loop's trip count up to warps, if all are constant and below `thread_count`."""
        loops = [op for op, dims in self.dims_by_op.items() if VECTOR_DIM in dims and isinstance(op, acc.LoopOp)]
        trip_counts = [
            get_constant_trip_count(loop) or thread_count for loop in loops if self.dims_by_op[loop] == [VECTOR_DIM]
        ]
        return (
            min(thread_count, -(-max(trip_counts) // WARP_SIZE) * WARP_SIZE)
            if len(trip_counts) == len(loops)
            else thread_count
        )

    def _needs_worker_barrier(self, op: Operation) -> bool:
        if not isinstance(op, acc.LoopOp):
            return True
        return self.dims_by_op[op][-1] is WORKER_DIM

    def _choose_num_workers(self, thread_count: int, vector_length: Index) -> Index:
        if not self._is_dim_used(WORKER_DIM):
            return 1
        requested = self.requested_sizes.get(WORKER_DIM)
        if requested is None:
            return self.math.emit_max(self.math.divide(thread_count, vector_length), 1)
        return self._clamp_size(requested, self.math.divide(MAX_THREADS_PER_BLOCK, vector_length), "num_workers")

    def _clamp_size(self, size: Index, max_size: Index, clause: str = "") -> Index:
        requested, limit = get_static_value(size), get_static_value(max_size)
        if requested is None or limit is None:
            return self.math.emit_min(self.math.emit_max(size, 1), max_size)
        clamped = min(max(requested, 1), limit)
        if clamped != requested and clause:
            self.report.emit_remark(
                self.construct, f"{clause}({requested}) does not fit the device; it is {clamped} here"
            )
        return clamped

    def _choose_num_gangs(self, dim: ParDim, sizes: dict[ParDim, Index]) -> Index:
        has_gang_loop = any(isinstance(op, acc.LoopOp) and dims[0] is dim for op, dims in self.dims_by_op.items())
        if isinstance(self.construct, acc.KernelsOp) and not has_gang_loop:
            return 1
        if dim in self.requested_sizes:
            return self.math.emit_max(self.requested_sizes[dim], 1)
        gang_counts = [self._compute_gang_count(op, sizes) for op, dims in self.dims_by_op.items() if dims[0] is dim]
        return self._clamp_size(reduce(self.math.emit_max, gang_counts), self._get_max_gangs()) if gang_counts else 1

    def _compute_gang_count(self, op: Operation, sizes: dict[ParDim, Index]) -> Index:
        """Return enough gangs for one iteration per thread, or for several short ones once the device is saturated."""
        if not isinstance(op, acc.LoopOp) or not all(
            map(self.host_values.can_compute, (*op.lowerbound, *op.upperbound, *op.step))
        ):
            return _RESIDENT_GANGS
        math, compute = self.math, self.host_values.compute
        ranges = zip(op.lowerbound, op.upperbound, op.step, get_inclusive_upper_bounds(op), strict=True)
        trip_counts = [
            math.emit_trip_count(
                compute(lower), compute(upper), self._build_nonzero_step(compute(step)), inclusive=is_inclusive
            )
            for lower, upper, step, is_inclusive in ranges
        ]
        thread_count = reduce(math.multiply, [1, *(sizes[dim] for dim in self.dims_by_op[op][1:])])
        gangs = math.divide(
            math.add(math.emit_total_trip_count(trip_counts)[0], math.subtract(thread_count, 1)), thread_count
        )
        if self.dims_by_op[op][0] is not GANG_DIMS[0] or any(
            inner not in self.dims_by_op for inner in find_nested_loops(op)
        ):
            return gangs
        saturating_gangs = reduce(
            math.divide, [2 * _GANGS_PER_WAVE, *(sizes[dim] for dim in GANG_DIMS[1:] if dim in sizes)]
        )
        return self._clamp_size(gangs, math.emit_max(math.divide(gangs, _ITERATIONS_PER_THREAD), saturating_gangs))

    def _build_nonzero_step(self, step: SSAValue) -> Index:
        """Replace a zero `step` by 1. The host's value of it may be stale, and must not cause a division by zero."""
        if constant := get_constant_through_casts(step):
            return constant
        builder, index_step = self.math.builder, self.math.materialize(step)
        return builder.emit_value(
            arith.SelectOp(emit_compare(builder, index_step, "eq", 0), self.math.materialize(1), index_step)
        )

    def _get_max_gangs(self) -> int:
        """Limit the gang count: each gang initializes its private arrays, and ends a gang reduction with an atomic
        update.
        """
        privates = [
            value
            for user in (self.construct, *find_nested_loops(self.construct))
            for value in get_privatizing_operands(user)
        ]
        privates += (op.results[0] for op in walk_ops(self.construct) if memory.get_allocation(op))
        if any(
            (model := get_variable_model(private.type))
            and model.get_type_category(private) is not VariableTypeCategory.SCALAR
            for private in privates
        ):
            return _RESIDENT_GANGS
        gang_loops = [op for op, dims in self.dims_by_op.items() if isinstance(op, acc.LoopOp) and dims[0] in GANG_DIMS]
        operands = (value for user in (self.construct, *gang_loops) for value in get_privatizing_operands(user))
        return (
            _GANGS_PER_WAVE if any(isinstance(private.owner, acc.ReductionOp) for private in operands) else _MAX_GANGS
        )

    def _serialize_on_overlap(self, sizes: dict[ParDim, SSAValue]) -> dict[ParDim, SSAValue]:
        """Select size 1 if arrays overlap at run time, so that one thread runs the iterations in order."""
        builder = self.math.builder
        pairs = find_may_alias_pairs(self.construct, self.access_analysis)
        if not pairs or all(get_static_value(size) == 1 for size in sizes.values()):
            return sizes
        if len(pairs) > MAX_ALIAS_PAIRS:
            message = f"This construct runs on one thread: over {MAX_ALIAS_PAIRS} pairs of its arrays may overlap"
            self.report.emit_remark(self.construct, message)
            return dict.fromkeys(sizes, self.math.materialize(1))
        address_ranges = {
            variable: self._build_address_range(variable)
            for variable in dict.fromkeys(one for pair in pairs for one in pair)
        }

        def build_ends_before(a: SSAValue, b: SSAValue) -> SSAValue:
            return emit_compare(builder, address_ranges[a][1], "ule", address_ranges[b][0])

        are_disjoint = emit_conjunction(
            builder,
            [builder.emit_value(arith.OrIOp(build_ends_before(a, b), build_ends_before(b, a))) for a, b in pairs],
        )
        one = self.math.materialize(1)
        return {
            dim: size if get_static_value(size) == 1 else builder.emit_value(arith.SelectOp(are_disjoint, size, one))
            for dim, size in sizes.items()
        }

    def _build_address_range(self, variable: SSAValue) -> tuple[SSAValue, SSAValue]:
        model = get_variable_model(variable.type)
        assert model is not None
        start, length = model.emit_byte_range(self.math.builder, variable)
        return start, self.math.materialize(self.math.add(start, length))
