"""Copy a vector loop's windows to shared memory, and read them from there. A later pass adds the barriers."""

from collections.abc import Sequence
from math import prod

from xdsl.dialects import memref, scf
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block, Operation, Region, SSAValue

from accforge.analysis.cache_windows import Window, WindowRead
from accforge.analysis.loop_values import LinearValueAnalysis
from accforge.analysis.thread_groups import INDEPENDENT_ITERATIONS, get_distributed_dims
from accforge.ir.builder import INDEX, Builder
from accforge.ir.dialects.acc import ParDim, set_par_dims
from accforge.ir.interfaces import memory
from accforge.passes.gpu.gpu_primitives import allocate_shared_array
from accforge.passes.utils.index_math import Index, IndexBuilder
from accforge.passes.utils.predication import build_guard, emit_compare
from accforge.passes.utils.region_utils import move_ops, replace_op


def split_into_chunks(loop: scf.ParallelOp, threads: int) -> None:
    """Strip-mine `loop` to one iteration per thread.

    A new outer loop iterates over the chunks and takes over the gang dimensions.
    """
    math, dims = IndexBuilder(Builder.before(loop)), get_distributed_dims(loop)
    count, variable = loop.upperBound[0], loop.body.block.args[0]
    chunks = math.divide(math.add(count, threads - 1), threads)
    if gangs := [dim for dim in dims if dim.is_block]:
        outer = _build_parallel_loop(math, [chunks], gangs)
    else:
        body = Block([scf.YieldOp()], arg_types=[INDEX])
        sequential = math.builder.insert(
            scf.ForOp(math.materialize(0), math.materialize(chunks), math.materialize(1), [], body)
        )
        sequential.attributes[INDEPENDENT_ITERATIONS] = UnitAttr()
        outer = body
    body_math = IndexBuilder(Builder.at_start(outer, loop.location))
    start = body_math.multiply(outer.args[0], threads)
    loop.operands[1] = body_math.materialize(body_math.emit_min(body_math.subtract(count, start), threads))
    move_ops([loop], body_math.builder)
    set_par_dims(loop, [dim for dim in dims if dim.is_thread])

    uses = list(variable.uses)
    entry_math = IndexBuilder(Builder.at_start(loop.body.block, loop.location))
    iteration = entry_math.materialize(entry_math.add(start, variable))
    for use in uses:
        use.operation.operands[use.index] = iteration


def cache_window(
    loop: scf.ParallelOp, window: Window, shape: Sequence[int], value_analysis: LinearValueAnalysis
) -> None:
    """`shape` is the maximum shape of `window`. `loop` must be distributed over thread dimensions only."""
    buffer = allocate_shared_array(Builder.before(loop), window.reads[0].load.results[0].type, prod(shape))
    _emit_window_copy(loop, window, shape, buffer, value_analysis)
    for read in window.reads:
        math = IndexBuilder(Builder.before(read.load))
        buffer_index = _linearize_offsets(
            math, [_emit_window_offset(math, read, window, axis) for axis in range(window.rank)], shape
        )
        replace_op(read.load, [math.builder.emit_value(memref.LoadOp.get(buffer, [buffer_index]))])


def _emit_window_copy(
    loop: scf.ParallelOp, window: Window, shape: Sequence[int], buffer: SSAValue, value_analysis: LinearValueAnalysis
) -> None:
    before, first_read = Builder.before(loop), window.reads[0]
    counts = dict[SSAValue, SSAValue](zip(loop.body.block.args, loop.upperBound, strict=True))
    math = IndexBuilder(build_guard(before, [emit_compare(before, count, "sgt", 0) for count in counts.values()]))
    evaluator = _FirstIterationEvaluator(math.builder, value_analysis)
    starts, extents = [], []
    for axis, subscript in enumerate(first_read.subscripts):
        starts.append(
            math.add(evaluator.materialize_value(subscript.value), window.get_min_offset(axis) - subscript.constant)
        )
        extent: Index = window.get_span(axis)
        for lane in window.get_lane_variables(axis):
            extent = math.add(extent, math.subtract(counts[lane], 1))
        extents.append(extent)
    indices = [subscript.value for subscript in first_read.subscripts]
    mapping = {
        operand: evaluator.materialize_value(operand)
        for operand in first_read.indexing_op.operands
        if operand not in indices
    }

    long_axes = [axis for axis, extent in enumerate(shape) if extent > 1] or [0]
    body = _build_parallel_loop(math, [extents[axis] for axis in long_axes], get_distributed_dims(loop))
    body_math = IndexBuilder(Builder.at_start(body, loop.location))
    variables = dict[int, Index](zip(long_axes, body.args, strict=True))
    offsets = [variables.get(axis, 0) for axis in range(window.rank)]
    for index, start, offset in zip(indices, starts, offsets, strict=True):
        mapping[index] = body_math.builder.cast_integer(body_math.materialize(body_math.add(start, offset)), index.type)
    for op in dict.fromkeys((first_read.indexing_op, first_read.load)):
        element = body_math.builder.emit_value(op.clone(mapping))
    body_math.builder.insert(memref.StoreOp.get(element, buffer, [_linearize_offsets(body_math, offsets, shape)]))


def _emit_window_offset(math: IndexBuilder, read: WindowRead, window: Window, axis: int) -> Index:
    subscript = read.subscripts[axis]
    offset: Index = subscript.constant - window.get_min_offset(axis)
    for variable, coefficient in (dict.fromkeys(subscript.lane_variables, 1) | dict(subscript.coefficients)).items():
        offset = math.add(math.multiply(variable, coefficient), offset)
    return offset


def _linearize_offsets(math: IndexBuilder, offsets: Sequence[Index], shape: Sequence[int]) -> SSAValue:
    flat: Index = 0
    for offset, extent in zip(offsets, shape, strict=True):
        flat = math.add(math.multiply(flat, extent), offset)
    return math.materialize(flat)


def _build_parallel_loop(math: IndexBuilder, counts: Sequence[Index], dims: Sequence[ParDim]) -> Block:
    rank, body = len(counts), Block([scf.ReduceOp()], arg_types=[INDEX] * len(counts))
    uppers = [math.materialize(count) for count in counts]
    loop = scf.ParallelOp([math.materialize(0)] * rank, uppers, [math.materialize(1)] * rank, Region(body))
    set_par_dims(math.builder.insert(loop), dims)
    return body


class _FirstIterationEvaluator:
    """Materializes, before a loop, the value of a subscript or an invariant when all iteration indices are zero."""

    def __init__(self, builder: Builder, value_analysis: LinearValueAnalysis) -> None:
        self._builder = builder
        self._value_analysis = value_analysis
        self._clones: dict[SSAValue, SSAValue] = {}

    def materialize_value(self, target: SSAValue) -> SSAValue:
        pending = [target]
        while pending:
            value = pending.pop()
            if value not in self._clones:
                missing = [source for source in self._get_dependencies(value) if source not in self._clones]
                if missing:
                    pending += [value, *missing]
                else:
                    self._clone_value(value)
        return self._clones[target]

    def _get_dependencies(self, value: SSAValue) -> Sequence[SSAValue]:
        if not isinstance(value.owner, Operation) or not self._value_analysis.loop.is_ancestor(value.owner):
            return ()
        if self._is_free_variable(value):
            return ()
        stored = self._find_stored_value(value.owner)
        return value.owner.operands if stored is None else [stored]

    def _is_free_variable(self, value: SSAValue) -> bool:
        """Whether `value` is an iteration index, or a term that must cancel out of the subscript."""
        return value in self._value_analysis.get_linear_expr(value)

    def _find_stored_value(self, op: Operation) -> SSAValue | None:
        loaded = memory.get_element_access(op)
        return None if loaded is None else self._value_analysis.find_stored_value(loaded)

    def _clone_value(self, value: SSAValue) -> None:
        if not self._value_analysis.loop.is_ancestor(value.owner):
            self._clones[value] = value
        elif self._is_free_variable(value):
            self._clones[value] = self._builder.emit_constant(0, value.type)
        else:
            assert isinstance(value.owner, Operation)
            if (stored := self._find_stored_value(value.owner)) is None:
                self._builder.insert(value.owner.clone(self._clones))
            else:
                self._clones[value] = self._clones[stored]
