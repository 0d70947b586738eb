"""Verifiers of `scf` ops: region structure, and types along control flow edges."""

from typing import Any

from xdsl.dialects import scf
from xdsl.dialects.builtin import IndexType
from xdsl.ir import Operation

from accforge.ir.asm.format.directives import get_types
from accforge.ir.asm.standard.directives import get_integer_array
from accforge.ir.asm.standard.regions import verify_control_flow_edge, verify_single_block, verify_terminator
from accforge.ir.builder import get_constant_int
from accforge.ir.diagnostics import create_diagnostic, create_op_error
from accforge.ir.op_info import verify_parent
from accforge.ir.overrides import REGION_VERIFIERS, VERIFIERS


@VERIFIERS.register(scf.YieldOp.name)
def _verify_yield(op: Operation) -> None:
    verify_parent(op, "scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while")


@VERIFIERS.register(scf.ConditionOp.name)
def _verify_condition(op: Operation) -> None:
    verify_parent(op, scf.WhileOp.name)


@VERIFIERS.register(scf.IfOp.name)
def _verify_if(op: scf.IfOp) -> None:
    verify_single_block(op, 0, ())
    if op.false_region.blocks:
        verify_single_block(op, 1, ())
    elif op.results:
        raise create_op_error(op, "must have an else block if defining values")


@VERIFIERS.register(scf.ForOp.name)
def _verify_for(op: scf.ForOp) -> None:
    if len(op.iter_args) != len(op.results):
        raise create_op_error(op, "mismatch in number of loop-carried values and defined values")
    arguments = verify_single_block(op, 0).arg_types
    if not arguments or arguments[0] != op.lb.type:
        raise create_op_error(op, "expected induction variable to be same type as bounds and step")
    if len(arguments) != 1 + len(op.results):
        raise create_op_error(op, "mismatch in number of basic block args and defined values")
    for role, types in (("operand", get_types(op.iter_args)), ("region arg", arguments[1:])):
        for index, (type_, result) in enumerate(zip(types, op.results, strict=True)):
            if type_ != result.type:
                raise create_op_error(op, f"types mismatch between {index}th iter {role} and defined value")


@REGION_VERIFIERS.register(scf.ForOp.name)
def _verify_loop_yield(op: scf.ForOp) -> None:
    if (count := len(verify_terminator(op, 0, scf.YieldOp).operands)) != len(op.results):
        raise create_op_error(
            op, f"different number of region iter_args and yielded values: {len(op.results)} != {count}"
        )
    _verify_yields(op)


@REGION_VERIFIERS.register(scf.IfOp.name, scf.IndexSwitchOp.name)
def _verify_yields(op: Operation) -> None:
    for index, region in enumerate(op.regions):
        if region.blocks:
            verify_control_flow_edge(
                op, index, verify_terminator(op, index, scf.YieldOp).operand_types, op.result_types
            )


@VERIFIERS.register(scf.ExecuteRegionOp.name)
def _verify_execute_region(op: scf.ExecuteRegionOp) -> None:
    if op.region.first_block is None:
        raise create_op_error(op, "region needs to have at least one block")
    if op.region.first_block.args:
        raise create_op_error(op, "region cannot have any arguments")


@REGION_VERIFIERS.register(scf.ExecuteRegionOp.name)
def _verify_exits(op: scf.ExecuteRegionOp) -> None:
    for block in op.region.blocks:
        if isinstance(block.last_op, scf.YieldOp):
            verify_control_flow_edge(op, 0, block.last_op.operand_types, op.result_types)


@VERIFIERS.register(scf.WhileOp.name)
def _verify_while(op: scf.WhileOp) -> None:
    for index, (name, terminator) in enumerate((("before", "scf.condition"), ("after", "scf.yield"))):
        if (last_op := verify_single_block(op, index).last_op) is None or last_op.name != terminator:
            raise create_op_error(op, f"expects the '{name}' region to terminate with '{terminator}'")


@REGION_VERIFIERS.register(scf.WhileOp.name)
def _verify_while_flow(op: Any) -> None:
    before, after = op.before_region.block, op.after_region.block
    verify_control_flow_edge(op, None, op.operand_types, before.arg_types)
    verify_control_flow_edge(op, 0, before.last_op.operand_types[1:], op.result_types)
    verify_control_flow_edge(op, 0, before.last_op.operand_types[1:], after.arg_types)
    verify_control_flow_edge(op, 1, after.last_op.operand_types, before.arg_types)


@VERIFIERS.register(scf.IndexSwitchOp.name)
def _verify_index_switch(op: scf.IndexSwitchOp) -> None:
    for index in range(len(op.regions)):
        if not isinstance(last_op := verify_single_block(op, index, ()).last_op, scf.YieldOp):
            raise create_op_error(op, f"expected region to end with scf.yield, but got {last_op and last_op.name}")
    cases = get_integer_array(op, "cases")
    if len(cases) != len(op.case_regions):
        raise create_op_error(op, f"has {len(op.case_regions)} case regions but {len(cases)} case values")
    if len(set(cases)) != len(cases):
        raise create_op_error(op, f"has duplicate case value: {next(case for case in cases if cases.count(case) > 1)}")


@VERIFIERS.register(scf.ParallelOp.name)
def _verify_parallel(op: scf.ParallelOp) -> None:
    arguments = verify_single_block(op, 0).arg_types
    if not op.step:
        raise create_op_error(op, "needs at least one tuple element for lowerBound, upperBound and step")
    if not len(op.lowerBound) == len(op.upperBound) == len(op.step):
        raise create_op_error(op, "expects as many lower bounds and upper bounds as steps")
    if any(step is not None and step <= 0 for step in map(get_constant_int, op.step)):
        raise create_op_error(op, "constant step operand must be positive")
    if len(arguments) != len(op.step):
        counts = f"induction variables: {len(arguments)} as bound and step values: {len(op.step)}"
        raise create_op_error(op, f"expects the same number of {counts}")
    if not all(isinstance(type_, IndexType) for type_ in arguments):
        raise create_op_error(op, "expects arguments for the induction variable to be of index type")
    reduce = op.body.block.last_op
    if not isinstance(reduce, scf.ReduceOp):
        notes = [create_diagnostic(reduce, "note", "terminator here")] if reduce is not None else []
        raise create_op_error(op, "expects body to terminate with 'scf.reduce'", *notes)
    _verify_reduced_types(op, reduce)


def _verify_reduced_types(op: scf.ParallelOp, reduce: scf.ReduceOp) -> None:
    for role, count in (("reductions", len(reduce.operands)), ("initial values", len(op.initVals))):
        if len(op.results) != count:
            raise create_op_error(
                op, f"expects number of results: {len(op.results)} to be the same as number of {role}: {count}"
            )
    for index, (reduced, result) in enumerate(zip(reduce.operand_types, op.result_types, strict=True)):
        if reduced != result:
            expected = f"to be the same as the {index}-th result type of the scf.parallel: '{result}'"
            raise create_op_error(reduce, f"expects type of {index}-th reduction operand: '{reduced}' {expected}")
    verify_control_flow_edge(op, None, get_types(op.initVals), op.result_types)


@VERIFIERS.register(scf.ReduceOp.name)
def _verify_reduce(op: scf.ReduceOp) -> None:
    verify_parent(op, scf.ParallelOp.name)
    if len(op.regions) != len(op.operands):
        counts = f"{len(op.regions)} to be the same as number of reduction operands: {len(op.operands)}"
        raise create_op_error(op, f"expects number of reduction regions: {counts}")
    for index, type_ in enumerate(op.operand_types):
        block = verify_single_block(op, index)
        if tuple(block.arg_types) != (type_, type_):
            raise create_op_error(
                op, f"expected two block arguments with type '{type_}' in the {index}-th reduction region"
            )
        if not isinstance(block.last_op, scf.ReduceReturnOp):
            raise create_op_error(op, "reduction bodies must be terminated with an 'scf.reduce.return' op")


@VERIFIERS.register(scf.ReduceReturnOp.name)
def _verify_reduce_return(op: Any) -> None:
    verify_parent(op, scf.ReduceOp.name)
    if op.result.type != (expected := op.parent.args[0].type):
        raise create_op_error(op, f"must have type '{expected}' (the type of the reduction inputs)")
