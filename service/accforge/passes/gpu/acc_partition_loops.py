"""Turn each parallel loop into one loop for each GPU dimension, around a strided sequential loop.

    scf.parallel (%i) = (%c0) to (%n) step (%c1) {       scf.parallel (%b) = (%c0) to (%blocks) step (%c1) {
      ...                                                  scf.parallel (%t) = (%c0) to (%lanes) step (%c1) {
    } {acc.par_dims = [block_x, thread_x]}         =>        scf.for %i = %b * %lanes + %t to %n step %blocks * %lanes {
                                                               ...
                                                             }
                                                           } {acc.par_dims = [thread_x]}
                                                         } {acc.par_dims = [block_x]}

The loop's reductions move inside with it, so that each thread has its own copy (OpenACC 3.3, section 2.9.11).
A vector loop outside every worker loop is distributed over the idle workers too.
A loop with several variables steps them all by additions, so that no iteration has to divide.
"""

from dataclasses import dataclass
from math import prod

from xdsl.dialects import scf
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block, Operation, Region

from accforge.analysis.gpu_dims import VECTOR_DIM
from accforge.analysis.integer_ranges import IntegerRangeAnalysis
from accforge.analysis.thread_groups import (
    INDEPENDENT_ITERATIONS,
    MAX_THREADS_PER_BLOCK,
    find_compute_regions,
    get_constant_width,
    get_distributed_dims,
    get_thread_group,
    is_routine_region,
)
from accforge.ir.builder import INDEX, Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.acc import ComputeRegionOp, ParDim, ReductionCombineRegionOp, ReductionInitOp, set_par_dims
from accforge.passes.gpu.gpu_primitives import get_dim_size
from accforge.passes.gpu.strided_loops import CyclicPartition, build_row_strided_loop, build_strided_loop
from accforge.passes.manager.base import Pass, PassReport
from accforge.passes.utils.index_math import Index, IndexBuilder
from accforge.passes.utils.region_utils import erase_op, inline_construct, move_ops

_MAX_BLOCKS = (1 << 31) - 1


@dataclass(frozen=True)
class PartitionLoops(Pass):
    """Distribute the iterations of each parallel loop among the blocks and threads of its dimensions."""

    name = "acc-partition-loops"

    def run(self, op: Operation, report: PassReport) -> None:
        for region in find_compute_regions(op):
            ops = list(region.walk())
            for loop in ops:
                if isinstance(loop, scf.ParallelOp) and get_distributed_dims(loop):
                    _partition_loop(loop, region)
            for init in ops:
                if isinstance(init, ReductionInitOp):
                    inline_construct(init)


def _partition_loop(loop: scf.ParallelOp, region: ComputeRegionOp) -> None:
    if loop.results:
        raise create_unsupported_error(
            loop, "not yet implemented: partitioning an scf.parallel with results; use an acc.reduction"
        )
    dims = set(get_distributed_dims(loop))
    if VECTOR_DIM in dims:
        dims.update(get_thread_group(loop).dims)
    ordered_dims = sorted(dims, key=lambda dim: dim.order, reverse=True)
    init_ops, combine_ops = _collect_reduction_ops(loop) if any(dim.is_thread for dim in dims) else ([], [])
    for combine in combine_ops:
        if isinstance(combine, ReductionCombineRegionOp):
            set_par_dims(combine, ordered_dims)

    math = IndexBuilder(Builder.after((loop, *combine_ops)[-1]))
    math.builder.location = loop.location
    ranges = list(zip(loop.lowerBound, loop.upperBound, loop.step, strict=True))
    trip_counts = [math.emit_trip_count(*loop_bounds, inclusive=False) for loop_bounds in ranges]
    bounds = IntegerRangeAnalysis()
    first_iteration, stride = _build_dimension_loops(math, region, ordered_dims)

    move_ops(init_ops, math.builder)
    build_loop = build_row_strided_loop if VECTOR_DIM in dims and ordered_dims[0].is_block else build_strided_loop
    strided = build_loop(
        math,
        trip_counts,
        CyclicPartition(first_iteration, stride, _compute_max_threads(region, ordered_dims, bounds)),
        bounds,
    )
    for sequential in strided.loops:
        sequential.attributes[INDEPENDENT_ITERATIONS] = UnitAttr()
    move_ops(combine_ops, math.builder)

    body = IndexBuilder(strided.body)
    for variable, iteration_index, (lower, _, step) in zip(
        loop.body.block.args, strided.iteration_indices, ranges, strict=True
    ):
        variable.replace_all_uses_with(body.materialize(body.add(body.multiply(iteration_index, step), lower)))
    move_ops(list(loop.body.block.ops)[:-1], body.builder)
    erase_op(loop)


def _compute_max_threads(region: ComputeRegionOp, dims: list[ParDim], bounds: IntegerRangeAnalysis) -> int:
    threads = prod(get_constant_width(region, dim) or MAX_THREADS_PER_BLOCK for dim in dims if dim.is_thread)
    sizes = (region.get_known_width(dim) for dim in dims if dim.is_block)
    blocks = prod(
        _MAX_BLOCKS if size is None or is_routine_region(region) else bounds.get_upper_bound(size) for size in sizes
    )
    return min(threads, MAX_THREADS_PER_BLOCK) * max(blocks, 1)


def _build_dimension_loops(math: IndexBuilder, region: ComputeRegionOp, dims: list[ParDim]) -> tuple[Index, Index]:
    """Create a loop for each of `dims` and move `math` inside. Return the linear thread id and the thread count."""
    builder = math.builder
    linear_id: Index = 0
    thread_count: Index = 1
    zero, one = math.materialize(0), math.materialize(1)
    for dim in dims:
        size = math.materialize(get_dim_size(builder, region, dim))
        terminator = scf.ReduceOp()
        dim_loop = builder.insert(scf.ParallelOp([zero], [size], [one], Region(Block([terminator], arg_types=[INDEX]))))
        set_par_dims(dim_loop, [dim])
        builder.block, builder.anchor = dim_loop.body.block, terminator
        linear_id = math.add(math.multiply(linear_id, size) if dim is not dims[0] else 0, dim_loop.body.block.args[0])
        thread_count = math.multiply(thread_count, size)
    return linear_id, thread_count


def _collect_reduction_ops(loop: scf.ParallelOp) -> tuple[list[Operation], list[Operation]]:
    """Return the ops that initialize the loop's reduction copies, and those that combine and destroy them."""
    inits: list[Operation] = []
    next_op = loop.next_op
    while next_op is not None and not isinstance(next_op, scf.ParallelOp):
        if isinstance(next_op, ReductionCombineRegionOp) and get_distributed_dims(next_op) == get_distributed_dims(
            loop
        ):
            assert isinstance(next_op.src.owner, Operation)
            inits.append(next_op.src.owner)
        next_op = next_op.next_op
    if not inits:
        return [], []
    assert loop.parent is not None
    copies = {result for init in inits for result in init.results}
    ops_before_and_after: list[list[Operation]] = [[]]
    for op in loop.parent.ops:
        if op is loop:
            ops_before_and_after.append([])
        elif op in inits or any(operand in copies for nested in op.walk() for operand in nested.operands):
            copies.update(op.results)
            ops_before_and_after[-1].append(op)
    return ops_before_and_after[0], ops_before_and_after[1]
