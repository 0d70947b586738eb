"""`scf.forall` and its terminator."""

from collections.abc import Mapping
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, IndexType, TensorType, i64
from xdsl.ir import Block, Region
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import IsTerminator, NoTerminator

from accforge.ir.asm.format import constraints
from accforge.ir.asm.format.directives import FormatDirective, OperationState, get_types
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.asm.standard.definition import define_op
from accforge.ir.asm.standard.directives import DeclaringDirective, MixedIndices, get_integer_array
from accforge.ir.asm.standard.regions import verify_single_block, verify_terminator
from accforge.ir.diagnostics import create_op_error
from accforge.ir.dialects.scf.syntax import (
    Counters,
    LoopBody,
    format_assignments,
    parse_assignments,
    set_argument_types,
)
from accforge.ir.op_info import verify_parent
from accforge.ir.overrides import REGION_VERIFIERS, VERIFIERS


@irdl_op_definition
class InParallelOp(IRDLOperation):
    name = "scf.forall.in_parallel"
    body = region_def()
    traits = traits_def(IsTerminator(), NoTerminator())


@irdl_op_definition
class ForallOp(IRDLOperation):
    name = "scf.forall"
    lower_bounds = var_operand_def()
    upper_bounds = var_operand_def()
    steps = var_operand_def()
    outputs = var_operand_def()
    res = var_result_def()
    static_lower_bounds = prop_def(DenseArrayBase, prop_name="staticLowerBound")
    static_upper_bounds = prop_def(DenseArrayBase, prop_name="staticUpperBound")
    static_steps = prop_def(DenseArrayBase, prop_name="staticStep")
    body = region_def()
    irdl_options = (AttrSizedOperandSegments(),)


_LOWER = MixedIndices.from_names("staticLowerBound", "lower_bounds", "()")
_UPPER = MixedIndices.from_names("staticUpperBound", "upper_bounds", "()")
_STEP = MixedIndices.from_names("staticStep", "steps", "()")


class _Bounds(DeclaringDirective):
    """` in (4, %n)` for loops from 0 in steps of 1, else ` = (...) to (...) step (...)`."""

    def declare_properties(self) -> Mapping[str, constraints.Property]:
        return {bounds.name: bounds.declared for bounds in (_LOWER, _UPPER, _STEP)}

    def parse(self, parser: IRParser, state: OperationState) -> None:
        if parser.consume_if("in"):
            _UPPER.parse(parser, state)
            state.properties[_LOWER.name] = DenseArrayBase.from_list(i64, [0] * len(state.arguments))
            state.properties[_STEP.name] = DenseArrayBase.from_list(i64, [1] * len(state.arguments))
            return
        for keyword, bounds in (("=", _LOWER), ("to", _UPPER), ("step", _STEP)):
            parser.parse_characters(keyword)
            bounds.parse(parser, state)

    def print(self, op: ForallOp, printer: IRPrinter) -> None:
        is_normalized = set(get_integer_array(op, _LOWER.name)) <= {0} and set(get_integer_array(op, _STEP.name)) <= {1}
        for keyword, bounds in [("in", _UPPER)] if is_normalized else [("=", _LOWER), ("to", _UPPER), ("step", _STEP)]:
            printer.print_string(f" {keyword} ")
            bounds.print(op, printer)


class _SharedOutputs(FormatDirective):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        rank = len(state.arguments)
        if parser.consume_if("shared_outs"):
            parse_assignments(parser, state, "outputs")
            parser.expect_token("->")
            state.types["outputs"] = state.types["res"] = parser.parse_result_types()
            set_argument_types(parser, state.arguments[rank:], state.types["res"])

    def print(self, op: ForallOp, printer: IRPrinter) -> None:
        if op.outputs:
            assignments = format_assignments(printer, op.body.block.args[-len(op.outputs) :], op.outputs)
            printer.print_string(f" shared_outs{assignments} -> ({printer.format_types(op.result_types)})")


class _Updates(FormatDirective):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        region = parser.parse_region()
        state.regions.append(region if region.blocks else Region(Block()))

    def print(self, op: Any, printer: IRPrinter) -> None:
        printer.print_region(op.body, print_empty_block=False)


def _verify_forall(op: ForallOp) -> None:
    rank = len(op.static_upper_bounds)
    for bounds in (_LOWER, _UPPER, _STEP):
        bounds.verify_length(op, rank)
    if list(op.result_types) != get_types(op.outputs):
        raise create_op_error(
            op, f"produces {len(op.results)} results, which do not match its {len(op.outputs)} outputs"
        )
    verify_single_block(op, 0, [IndexType()] * rank + get_types(op.outputs))
    mapping = op.properties.get("mapping")
    if isinstance(mapping, ArrayAttr) and len(mapping) not in (0, rank):
        raise create_op_error(op, "mapping attribute size must match op rank")


@REGION_VERIFIERS.register(ForallOp.name)
def _verify_forall_body(op: ForallOp) -> None:
    verify_terminator(op, 0, InParallelOp)


@VERIFIERS.register(InParallelOp.name)
def _verify_in_parallel(op: InParallelOp) -> None:
    verify_parent(op, ForallOp.name)
    verify_single_block(op, 0, ())


define_op(InParallelOp, "$body attr-dict", body=_Updates())
define_op(
    ForallOp,
    "custom<Counters>() `` custom<Bounds>() `` custom<Shared>() $body attr-dict",
    dict.fromkeys(("lower_bounds", "upper_bounds", "steps"), constraints.INDEX)
    | {"outputs": constraints.create_class_constraint("ranked tensor of any type values", TensorType)},
    {},
    _verify_forall,
    in_dictionary={
        "mapping": constraints.Property(
            constraints.create_class_constraint("Device Mapping array attribute", ArrayAttr)
        )
    },
    counters=Counters(),
    bounds=_Bounds(),
    shared=_SharedOutputs(),
    body=LoopBody(InParallelOp),
)
