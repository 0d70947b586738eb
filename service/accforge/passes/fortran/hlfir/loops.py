"""Build loops and conditionals from Python functions."""

from collections.abc import Callable, Sequence
from math import prod

from xdsl.dialects import acc, scf
from xdsl.dialects.acc import LoopParMode
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from accforge.ir.builder import INDEX, Builder
from accforge.ir.dialects.acc.loops import set_inclusive_upper_bounds, set_loop_mode
from accforge.ir.dialects.fir.control_ops import If
from accforge.passes.utils.index_math import Index, IndexBuilder, get_static_value

# Inside a loop, a smaller array is processed sequentially by one thread.
_MIN_PARALLEL_ELEMENTS = 16

Values = Sequence[SSAValue]
StepFunction = Callable[[Builder, Values, Values], Values]
BranchFunction = Callable[[Builder], Values]


def build_carried_loops(
    builder: Builder, extents: Sequence[Index], initial: Values, step: StepFunction, outer: Values = ()
) -> Values:
    """Run `step(builder, positions, carried)` in array element order. Positions count from one."""
    if not extents:
        return step(builder, outer, initial)
    math = IndexBuilder(builder)
    one, end = math.materialize(1), math.materialize(math.add(extents[-1], 1))
    body = Block(arg_types=[INDEX, *(value.type for value in initial)])
    loop = builder.insert(scf.ForOp(one, end, one, initial, body))
    inner = Builder.at_end(body, builder.location)
    inner.insert(scf.YieldOp(*build_carried_loops(inner, extents[:-1], body.args[1:], step, (body.args[0], *outer))))
    return loop.results


def build_element_loops(builder: Builder, extents: Sequence[Index], body: Callable[[Builder, Values], object]) -> None:
    def build_step(inner: Builder, positions: Values, _: Values) -> Values:
        body(inner, positions)
        return ()

    build_carried_loops(builder, extents, (), build_step)


def build_if_else(
    builder: Builder, condition: SSAValue, types: Sequence[Attribute], then: BranchFunction, otherwise: BranchFunction
) -> Values:
    if_op = builder.insert(scf.IfOp(condition, types, Region(Block()), Region(Block())))
    for region, build in zip(if_op.regions, (then, otherwise), strict=True):
        inner = Builder.at_end(region.block, builder.location)
        inner.insert(scf.YieldOp(*build(inner)))
    return if_op.results


def is_statement_of_kernels(parent: Operation | None, *, through_loops: bool = True) -> bool:
    """Whether only conditionals and the program's own loops lie between a `kernels` region and the ops in `parent`."""
    while parent and (isinstance(parent, If | scf.IfOp) or (through_loops and isinstance(parent, acc.LoopOp))):
        parent = parent.parent_op()
    return isinstance(parent, acc.KernelsOp)


def should_parallelize(builder: Builder, extents: Sequence[Index]) -> bool:
    """Whether an array operation with `extents`, at the insertion point of `builder`, should be a parallel loop."""
    parent, sizes = builder.block.parent_op(), [get_static_value(extent) for extent in extents]
    is_small = None not in sizes and prod(size or 0 for size in sizes) < _MIN_PARALLEL_ELEMENTS
    return bool(extents) and is_statement_of_kernels(parent, through_loops=not is_small)


def build_parallel_loop(
    builder: Builder,
    extents: Sequence[Index],
    body: Callable[[Builder, Values], object],
    mode: LoopParMode = LoopParMode.INDEPENDENT,
) -> None:
    """Like `build_element_loops`, but builds one `acc.loop`."""
    math, rank = IndexBuilder(builder), len(extents)
    ones, block = [math.materialize(1)] * rank, Block([end := acc.YieldOp()], arg_types=[INDEX] * rank)
    upper_bounds = [math.materialize(extent) for extent in reversed(extents)]
    loop = builder.insert(acc.LoopOp(region=Region(block), lowerbound=ones, upperbound=upper_bounds, step=ones))
    set_inclusive_upper_bounds(loop, [True] * rank)
    set_loop_mode(loop, mode)
    body(Builder.before(end), block.args[::-1])
