"""Lower FIR's control flow to `scf` and `cf`."""

from collections.abc import Sequence

from xdsl.dialects import arith, cf, scf
from xdsl.dialects.acc import LoopParMode
from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType, SymbolRefAttr, UnitAttr
from xdsl.ir import Block, Region, SSAValue

from accforge.ir.builder import INDEX, Builder
from accforge.ir.diagnostics import create_op_error
from accforge.ir.dialects.fir import control_ops as fir
from accforge.ir.dialects.fir.attributes import CASE_PREDICATES
from accforge.ir.dialects.fir.concurrent_ops import DoConcurrent, DoConcurrentLoop
from accforge.ir.dialects.fir.memory_ops import Alloca
from accforge.ir.dialects.fir.misc_ops import Local
from accforge.ir.dialects.fir.select_ops import Case, Select, SelectCase, Switch
from accforge.ir.dialects.fir.variables import emit_convert
from accforge.ir.interfaces.types import get_type_bytes
from accforge.ir.op_utils import get_array_property
from accforge.passes.fortran.hlfir.expressions import load_scalar_value
from accforge.passes.fortran.hlfir.loops import (
    Values,
    build_carried_loops,
    build_element_loops,
    build_parallel_loop,
    should_parallelize,
)
from accforge.passes.fortran.hlfir.lowering import LoweringState, emit_store, erase_op, register_rule, replace_op
from accforge.passes.utils.index_math import Index, IndexBuilder
from accforge.passes.utils.region_utils import move_ops


def _inline_block(block: Block, arguments: Values, builder: Builder) -> Values:
    """Move the block's ops to the builder, and return the operands of its `fir.result`."""
    for argument, value in zip(block.args, arguments, strict=True):
        argument.replace_all_uses_with(value)
    terminator = block.last_op if isinstance(block.last_op, fir.Result) else None
    move_ops((op for op in block.ops if op is not terminator), builder)
    return () if terminator is None else tuple(terminator.operands)


def emit_induction_value(math: IndexBuilder, lower: Index, step: Index, iteration: Index) -> SSAValue:
    """Return the value of the induction variable in the one-based `iteration`."""
    return math.materialize(math.add(math.multiply(iteration, step), math.subtract(lower, step)))


@register_rule(fir.If)
def _lower_if(state: LoweringState, op: fir.If, builder: Builder) -> None:
    state.lower_nested_ops(op)
    regions = [Region(), Region()]
    for old, new in zip(op.regions, regions, strict=True):
        if old.blocks:
            new.add_block(Block())
            inner = Builder.at_end(new.block, op.location)
            inner.insert(scf.YieldOp(*_inline_block(old.block, (), inner)))
    replace_op(op, *builder.insert(scf.IfOp(op.condition, op.result_types, regions[0], regions[1])).results)


@register_rule(fir.DoLoop)
def _lower_do_loop(state: LoweringState, op: fir.DoLoop, builder: Builder) -> None:
    state.lower_nested_ops(op)
    math, has_final = IndexBuilder(builder), "finalValue" in op.properties
    trip_count = math.emit_trip_count(op.lower, op.upper, op.step, inclusive=True)

    def build_iteration(inner: Builder, iteration: Values, carried: Values) -> Values:
        return _inline_block(
            op.body, [emit_induction_value(IndexBuilder(inner), op.lower, op.step, iteration[0]), *carried], inner
        )[has_final:]

    if not op.results and should_parallelize(builder, [trip_count]):
        build_parallel_loop(
            builder, [trip_count], lambda inner, iteration: build_iteration(inner, iteration, ()), LoopParMode.AUTO
        )
        erase_op(op)
        return
    results = build_carried_loops(builder, [trip_count], op.initial, build_iteration)
    final = (
        [emit_induction_value(math, op.lower, op.step, math.add(math.emit_max(trip_count, 0), 1))] if has_final else []
    )
    replace_op(op, *final, *results)


@register_rule(fir.IterateWhile)
def _lower_iterate_while(state: LoweringState, op: fir.IterateWhile, builder: Builder) -> None:
    state.lower_nested_ops(op)
    types, has_final = op.body.arg_types, "finalValue" in op.properties
    before, after = Block(arg_types=types), Block(arg_types=types)
    loop = builder.insert(scf.WhileOp([op.lower, *op.initial], types, Region(before), Region(after)))
    condition_builder, body = (Builder.at_end(block, op.location) for block in (before, after))
    math = IndexBuilder(condition_builder)
    trip_count = math.materialize(math.emit_trip_count(before.args[0], op.upper, op.step, inclusive=True))
    in_range = condition_builder.emit_value(arith.CmpiOp(trip_count, condition_builder.emit_constant(0), "sgt"))
    condition_builder.insert(
        scf.ConditionOp(condition_builder.emit_value(arith.AndIOp(in_range, before.args[1])), *before.args)
    )
    carried = _inline_block(op.body, after.args, body)[has_final:]
    body.insert(scf.YieldOp(body.emit_value(arith.AddiOp(after.args[0], op.step)), *carried))
    replace_op(op, *loop.results[not has_final :])


@register_rule(DoConcurrent)
def _lower_do_concurrent(state: LoweringState, op: DoConcurrent, builder: Builder) -> None:
    state.lower_nested_ops(op)
    move_ops(op.regions[0].block.ops, builder)
    erase_op(op)


@register_rule(DoConcurrentLoop)
def _lower_concurrent_loop(state: LoweringState, op: DoConcurrentLoop, builder: Builder) -> None:
    state.lower_nested_ops(op)
    ranges = list(zip(op.lower, op.upper, op.step, strict=True))

    def build_body(inner: Builder, iterations: Values) -> None:
        math = IndexBuilder(inner)
        indices = [
            emit_induction_value(math, lower, step, iteration)
            for (lower, _, step), iteration in zip(ranges, iterations[::-1], strict=True)
        ]
        local_variables = [
            _allocate_local(state, op, *pair, inner)
            for pair in zip(get_array_property(op, "local_syms"), op.local, strict=True)
        ]
        _inline_block(op.regions[0].block, [*indices, *local_variables, *op.reduce], inner)

    build_element_loops(
        builder,
        [IndexBuilder(builder).emit_trip_count(*bounds, inclusive=True) for bounds in reversed(ranges)],
        build_body,
    )
    if state.on_device:
        state.report.emit_remark(op, "DO CONCURRENT in a routine runs as a sequential loop")
    erase_op(op)


def _allocate_local(
    state: LoweringState, op: DoConcurrentLoop, symbol: object, original: SSAValue, builder: Builder
) -> SSAValue:
    recipe = state.symbols.lookup(op, symbol) if isinstance(symbol, SymbolRefAttr) else None
    if not isinstance(recipe, Local):
        raise create_op_error(op, f"expected symbol reference {symbol} to point to a localizer")
    initialize, copy, _ = recipe.regions
    type_ = getattr(original.type, "element", INDEX)
    if initialize.blocks or get_type_bytes(type_) is None:
        raise state.create_unsupported_error(op, "a LOCAL variable of DO CONCURRENT that is not a plain scalar")
    storage = builder.emit_value(Alloca.from_type(type_))
    if copy.blocks:
        emit_store(builder, load_scalar_value(builder, original), storage)
    return emit_convert(builder, storage, original.type)


@register_rule(Select, SelectCase)
def _lower_switch(state: LoweringState, op: Switch, builder: Builder) -> None:
    """Lower to a chain of conditional branches."""
    cases = sorted(op.cases, key=lambda case: isinstance(case.tag, UnitAttr))
    if not isinstance(op.selector.type, IntegerType | IndexType):
        raise state.create_unsupported_error(op, "SELECT CASE on a character string")
    if not isinstance(cases[-1].tag, UnitAttr):
        raise create_op_error(op, "requires a default case")
    region = builder.block.parent
    assert region is not None
    for case in cases[:-1]:
        next_block = Block()
        region.insert_block_after(next_block, builder.block)
        builder.insert(
            cf.ConditionalBranchOp(
                _emit_case_condition(builder, op.selector, case), case.target, case.arguments, next_block, ()
            )
        )
        builder = Builder.at_end(next_block, op.location)
    builder.insert(cf.BranchOp(cases[-1].target, *cases[-1].arguments))
    erase_op(op)


def _emit_case_condition(builder: Builder, selector: SSAValue, case: Case) -> SSAValue:
    tests: Sequence[tuple[SSAValue, str]] = list(
        zip(case.compare_operands, CASE_PREDICATES.get(case.tag, ()), strict=True)
    )
    if isinstance(case.tag, IntegerAttr):
        tests = [(builder.emit_constant(case.tag.value.data, selector.type), "eq")]
    first, *others = (builder.emit_value(arith.CmpiOp(selector, bound, predicate)) for bound, predicate in tests)
    return builder.emit_value(arith.AndIOp(first, others[0])) if others else first
