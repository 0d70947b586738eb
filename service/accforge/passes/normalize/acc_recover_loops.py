"""Recover the bounds of the loops that flang prints as a control flow graph (OpenACC 3.3, section 2.9).

    acc.loop private(%i) {                             acc.loop private(%i) control(%v) = (%lower) to (%upper) ... {
      store %trips to %left; store %lower to %i          store %v to %i
      cf.br ^test                                        scf.execute_region {
    ^test: cf.cond_br (%left > 0), ^body, ^end    =>     ^body: ...
    ^body: ...                                             scf.yield
      %left -= 1; %i += %step; cf.br ^test               }
    ^end: acc.yield                                    }
    } unstructured

flang does that to a loop with `exit`, `cycle`, `do while`, `select case` or `goto` in it, at any depth. A loop that
has an early exit is unchanged. Where a DO variable is read after its loop, it gets the value that Fortran specifies,
which flang's implicit `private` clause would lose (section 2.6.1). A DO loop that flang left as a `fir.do_loop` in a
compute construct becomes an `acc.loop` too.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.dialects import acc, arith, cf, scf
from xdsl.dialects.acc import DeviceType
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.counted_loops import CountedLoop, get_predecessors, match_counted_loop
from accforge.analysis.liveness import ScalarLiveness
from accforge.analysis.loop_tree import find_nested_loops, is_independent
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.storage import find_storage
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.data import is_implicit
from accforge.ir.dialects.acc.loops import (
    get_collapse_count,
    get_inclusive_upper_bounds,
    get_tile_sizes,
    set_inclusive_upper_bounds,
)
from accforge.ir.dialects.acc.op_groups import ComputeConstruct
from accforge.ir.dialects.acc.segments import extend_segment, set_segment
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.symbols import is_function
from accforge.ir.interfaces.types import get_variable_model
from accforge.ir.walk import walk_ops
from accforge.passes.fortran.do_loops import raise_do_loops
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.index_math import IndexBuilder
from accforge.passes.utils.recipes import get_privatizing_operands
from accforge.passes.utils.region_utils import erase_op, move_ops, replace_op


@dataclass(frozen=True)
class RecoverLoops(Pass):
    """Turn each unstructured `acc.loop` that always runs all its iterations into a counted one."""

    name = "acc-recover-loops"

    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")

    def run(self, op: Operation, report: PassReport) -> None:
        raise_do_loops(op, CalleeResolver(self.device_type))
        loops, access_analysis = find_nested_loops(op), MemoryAccessAnalysis(CalleeResolver(self.device_type))
        for loop in loops:
            if loop.unstructured and not loop.step and not loop.results:
                _recover_loop(
                    loop,
                    max(get_collapse_count(loop, self.device_type) or 1, len(get_tile_sizes(loop, self.device_type))),
                )
        for loop in loops:
            if not is_independent(loop, self.device_type):
                _preserve_final_value(loop, access_analysis)


def _recover_loop(loop: acc.LoopOp, depth: int) -> None:
    """Convert up to `depth` cycles of the control flow graph, outermost first, to induction variables of `loop`."""
    while len(loop.step) < depth and (cycle := match_counted_loop(loop.region.blocks[0])) is not None:
        exit_block = cycle.exit_branch.else_block
        is_tightly_nested = isinstance(exit_block.first_op, acc.YieldOp) and not cycle.has_early_exit
        if not is_tightly_nested or (hoisted_ops := _collect_ops_to_hoist(loop, cycle)) is None:
            break
        move_ops(hoisted_ops, Builder.before(loop))
        _convert_cycle_to_control(loop, cycle)
    if loop.step:
        del loop.properties["unstructured"]
        set_inclusive_upper_bounds(loop, [True] * len(loop.step))
        _wrap_in_execute_region(loop)


def _collect_ops_to_hoist(loop: acc.LoopOp, cycle: CountedLoop) -> list[Operation] | None:
    """Return the ops that compute the bounds and must run once before `loop`, or None if they are not invariant."""
    *ops, _ = cycle.preheader.ops
    loop_local_values = {*get_privatizing_operands(loop), *cycle.preheader.args}
    required_values, hoisted_ops = {cycle.lower, cycle.trip_count, cycle.step}, list[Operation]()
    if isinstance(step := cycle.step.owner, arith.ConstantOp) and step.parent is cycle.latch:
        ops.insert(0, step)
    for op in reversed(ops):
        access = memory.get_element_access(op)
        if op in cycle.stores or (access and access.value in cycle.preheader.args):
            continue
        effects = memory.get_memory_effects(op)
        has_side_effects = effects is None or effects.writes or effects.frees or not op.results
        if has_side_effects and loop.step:
            return None
        if has_side_effects or required_values.intersection(op.results):
            hoisted_ops.insert(0, op)
            required_values.update(operand for nested in walk_ops(op) for operand in nested.operands)
    is_step_unavailable = loop.is_ancestor(cycle.step.owner) and cycle.step.owner not in hoisted_ops
    return None if is_step_unavailable or required_values & loop_local_values else hoisted_ops


def _convert_cycle_to_control(loop: acc.LoopOp, cycle: CountedLoop) -> None:
    bounds = (cycle.lower, _recover_upper_bound(Builder.before(loop), cycle), cycle.step)
    for name, value in zip(("lowerbound", "upperbound", "step"), bounds, strict=True):
        extend_segment(loop, name, [value])
    entry, test, exit_block = cycle.preheader, cycle.exit_branch, cycle.exit_branch.else_block
    entry_branch, back_edge, model = entry.last_op, cycle.latch.last_op, get_variable_model(cycle.variable.type)
    assert entry_branch is not None and back_edge is not None and model is not None
    variable = entry.insert_arg(cycle.lower.type, len(entry.args))
    variable.location = loop.location
    builder = Builder.before(entry_branch)
    model.emit_store(builder, variable, cycle.variable)
    move_ops(list(cycle.header.ops)[:-1], builder)
    builder.insert(cf.BranchOp(test.then_block, *test.then_arguments))
    Builder.before(back_edge).insert(acc.YieldOp())
    _erase_with_dead_operands(loop, (entry_branch, back_edge, test, *cycle.stores))
    for block in (cycle.header, exit_block):
        loop.region.erase_block(block)
    while isinstance(branch := entry.last_op, cf.BranchOp) and len(get_predecessors(branch.successor)) == 1:
        _merge_successor(branch)


def _recover_upper_bound(builder: Builder, cycle: CountedLoop) -> SSAValue:
    """Recover `upper` from `trips = (upper - lower + step) / step`, which flang may have simplified."""
    if (
        isinstance(quotient := cycle.trip_count.owner, arith.DivSIOp)
        and isinstance(total := quotient.lhs.owner, arith.AddiOp)
        and isinstance(span := total.lhs.owner, arith.SubiOp)
        and span.rhs is cycle.lower
        and total.rhs is quotient.rhs
    ):
        return span.lhs
    math = IndexBuilder(builder)
    last = math.add(math.multiply(cycle.trip_count, cycle.step), math.subtract(cycle.lower, cycle.step))
    return builder.cast_integer(math.materialize(last), cycle.lower.type)


def _erase_with_dead_operands(loop: acc.LoopOp, ops: Iterable[Operation]) -> None:
    """Erase `ops`, and the definitions of their operands that become dead."""
    worklist = list(ops)
    for op in worklist:
        inputs = dict.fromkeys(operand.op for operand in op.operands if isinstance(operand, OpResult))
        assert op.parent is not None
        op.parent.erase_op(op)
        for source in inputs:
            effects = memory.get_memory_effects(source)
            is_dead = effects and not effects.writes and all(result.first_use is None for result in source.results)
            if is_dead and not source.regions and (loop.is_ancestor(source) or source.dialect_name() == "arith"):
                worklist.append(source)


def _merge_successor(branch: cf.BranchOp) -> None:
    block, successor = branch.parent, branch.successor
    assert block is not None and block.parent is not None
    for argument, value in zip(successor.args, branch.operands, strict=True):
        argument.replace_all_uses_with(value)
    move_ops(successor.ops, Builder.before(branch))
    block.erase_op(branch)
    block.parent.erase_block(successor)


def _wrap_in_execute_region(loop: acc.LoopOp) -> None:
    """Reduce the body to one block, so that later passes find the start and the end of an iteration."""
    entry, *other_blocks = loop.region.blocks
    if not other_blocks:
        return
    cfg_region = Region(Block())
    assert entry.last_op is not None
    move_ops([entry.last_op], Builder.at_end(cfg_region.block, loop.location))
    for block in other_blocks:
        cfg_region.add_block(loop.region.detach_block(block))
        if isinstance(terminator := block.last_op, acc.YieldOp):
            Builder.before(terminator).insert(scf.YieldOp())
            erase_op(terminator)
    builder = Builder.at_end(entry, loop.location)
    builder.insert(scf.ExecuteRegionOp([], cfg_region))
    builder.insert(acc.YieldOp())


def _preserve_final_value(loop: acc.LoopOp, access_analysis: MemoryAccessAnalysis) -> None:
    clause = _find_induction_variable_clause(loop)
    scope = loop.parent_op()
    while scope is not None and not (isinstance(scope, ComputeConstruct) or is_function(scope)):
        scope = scope.parent_op()
    if not (clause and scope and ScalarLiveness(find_storage(clause.var), access_analysis).is_read_after(loop, scope)):
        return
    if not loop.step:
        set_segment(loop, "private_operands", [other for other in loop.private_operands if other is not clause.acc_var])
        replace_op(clause, [clause.var])
        return
    math, model = IndexBuilder(Builder.after(loop)), get_variable_model(clause.var.type)
    lower, step = loop.lowerbound[0], loop.step[0]
    trip_count = math.emit_trip_count(lower, loop.upperbound[0], step, inclusive=get_inclusive_upper_bounds(loop)[0])
    final_value = math.materialize(math.add(lower, math.multiply(math.emit_max(trip_count, 0), step)))
    assert model is not None
    model.emit_store(
        math.builder, math.builder.cast_integer(final_value, loop.region.blocks[0].args[0].type), clause.var
    )


def _find_induction_variable_clause(loop: acc.LoopOp) -> acc.PrivateOp | None:
    """Return the implicit `private` clause of the loop's DO variable."""
    entry, address = loop.region.first_block, None
    if entry is not None and len(entry.args) == 1:
        stores = (
            memory.get_element_access(use.operation) for use in entry.args[0].uses if use.operation.parent is entry
        )
        address = next((store.address for store in stores if store and store.value is entry.args[0]), None)
    elif entry is not None and not entry.args and (cycle := match_counted_loop(entry)) is not None:
        address = cycle.variable
    clause = address and find_storage(address).allocating_op
    is_implicit_private = (
        isinstance(clause, acc.PrivateOp) and clause.acc_var in loop.private_operands and is_implicit(clause)
    )
    return clause if is_implicit_private and isinstance(clause, acc.PrivateOp) else None
