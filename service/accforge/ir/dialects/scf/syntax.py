"""The custom syntax of the `scf` ops that xDSL defines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects import scf
from xdsl.dialects.builtin import DenseArrayBase, IndexType, i64
from xdsl.ir import Attribute, BlockArgument, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser
from xdsl.utils.lexer import Span
from xdsl.utils.mlir_lexer import MLIRTokenKind

from accforge.ir import signatures
from accforge.ir.asm.format import constraints
from accforge.ir.asm.format.constraints import BOOLEAN, INDEX, Property
from accforge.ir.asm.format.directives import FormatDirective, OperationState, RegionVariable
from accforge.ir.asm.format.irdl_format import FunctionalType, TypeInferenceRule
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.asm.standard.definition import define_op
from accforge.ir.asm.standard.directives import (
    BodyRegion,
    CustomProperty,
    PropertyVariable,
    ResultTypes,
    get_integer_array,
)


def _parse_argument(parser: IRParser, state: OperationState) -> None:
    """Parse a block argument. Its type is `index` until `set_argument_types` replaces it."""
    name: Span[str] = parser.expect_token_kind(MLIRTokenKind.PERCENT_IDENT, "expected SSA operand").span
    state.arguments.append(Parser.Argument(name, signatures.INDEX, parser.parse_optional_location()))


def parse_assignments(parser: IRParser, state: OperationState, operands: str) -> None:
    """`(%argument = %value, ...)`"""

    def parse_assignment() -> Any:
        _parse_argument(parser, state)
        parser.expect_token("=")
        return parser.parse_unresolved_operand()

    state.operands[operands] = parser.parse_delimited("()", parse_assignment)


def format_assignments(printer: IRPrinter, arguments: Sequence[BlockArgument], values: Sequence[SSAValue]) -> str:
    pairs = zip(arguments, values, strict=True)
    return f"({', '.join(f'{printer.format_value(left)} = {printer.format_value(right)}' for left, right in pairs)})"


def set_argument_types(parser: IRParser, arguments: Sequence[Parser.Argument], types: Sequence[Attribute]) -> None:
    if len(arguments) != len(types):
        parser.raise_op_error("mismatch in number of loop-carried values and defined values")
    for argument, type_ in zip(arguments, types, strict=True):
        argument.type = type_


@dataclass
class LoopBody(FormatDirective):
    """A region whose arguments have been named before it."""

    terminator: type[IRDLOperation]

    def parse(self, parser: IRParser, state: OperationState) -> None:
        state.regions.append(parser.parse_body(state.arguments, self.terminator))

    def print(self, op: Any, printer: IRPrinter) -> None:
        shows_terminator = bool(op.results) or self.terminator is scf.ReduceOp
        printer.print_region(op.regions[0], print_entry_block_args=False, print_block_terminators=shows_terminator)


class Counters(FormatDirective):
    """`(%i, %j)`"""

    def parse(self, parser: IRParser, state: OperationState) -> None:
        parser.parse_delimited("()", lambda: _parse_argument(parser, state))

    def print(self, op: Any, printer: IRPrinter) -> None:
        arguments = op.body.block.args
        printer.print_string(
            f"({printer.format_values(arguments[: len(arguments) - len(getattr(op, 'outputs', ()))])})"
        )


class _Counter(FormatDirective):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        _parse_argument(parser, state)

    def print(self, op: scf.ForOp, printer: IRPrinter) -> None:
        printer.print_ssa_value(op.body.block.args[0])


class _CarriedValues(FormatDirective):
    """` iter_args(%sum = %zero) -> (f32) : i32`, where the last type is the counter's."""

    def parse(self, parser: IRParser, state: OperationState) -> None:
        types: Sequence[Attribute] = ()
        if parser.consume_if("iter_args"):
            parse_assignments(parser, state, "iter_args")
            parser.expect_token("->")
            types = parser.parse_result_types()
        counter_type = parser.parse_type() if parser.consume_if(":") else signatures.INDEX
        state.types |= {"iter_args": types, "res": types, "lb": [counter_type]}
        set_argument_types(parser, state.arguments, [counter_type, *types])

    def print(self, op: scf.ForOp, printer: IRPrinter) -> None:
        if op.results:
            assignments = format_assignments(printer, op.body.block.args[1:], op.iter_args)
            printer.print_string(f" iter_args{assignments} -> ({printer.format_types(op.result_types)})")
        if not isinstance(op.lb.type, IndexType):
            printer.print_string(f"  : {printer.format_attribute(op.lb.type)}")


class _InitialValues(FormatDirective):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        if parser.consume_if("init"):
            state.operands["initVals"] = parser.parse_delimited("()", parser.parse_unresolved_operand)
        state.types["initVals"] = state.types["res"] = parser.parse_result_types() if parser.consume_if("->") else []

    def print(self, op: scf.ParallelOp, printer: IRPrinter) -> None:
        if op.initVals:
            printer.print_string(f" init ({printer.format_values(op.initVals)})")
        ResultTypes("res", always_in_parentheses=False).print(op, printer)


class _WhileCondition(FunctionalType):
    """` (%a = %x) : (i32) -> i32 { ... }`"""

    def parse(self, parser: IRParser, state: OperationState) -> None:
        if parser.token.text == "(":
            parse_assignments(parser, state, "arguments")
        parser.expect_token(":")
        super().parse(parser, state)
        set_argument_types(parser, state.arguments, state.types["arguments"])
        # Resolved here too, so that a wrong type is reported before its effects inside the region.
        parser.resolve_operands(state.operands.get("arguments", ()), state.types["arguments"], parser.op_offset)
        state.regions.append(parser.parse_region(state.arguments))

    def print(self, op: scf.WhileOp, printer: IRPrinter) -> None:
        if op.arguments:
            printer.print_string(" " + format_assignments(printer, op.before_region.block.args, op.arguments))
        printer.print_string(" : ")
        super().print(op, printer)
        printer.print_string(" ")
        printer.print_region(op.before_region, print_entry_block_args=False)


class _Reductions(FormatDirective):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        # `{` opens the attribute dictionary instead when nothing is reduced.
        if state.operands.get("args"):
            state.regions += parser.parse_separated(parser.parse_region)

    def print(self, op: scf.ReduceOp, printer: IRPrinter) -> None:
        printer.print_list(op.regions, printer.print_region)


class _SwitchCases(PropertyVariable):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        state.types["output"] = parser.parse_separated(parser.parse_type) if parser.consume_if("->") else []
        values = []
        while parser.consume_if("case"):
            values.append(parser.parse_integer(allow_boolean=False))
            state.regions.append(parser.parse_region())
        parser.parse_keyword("default")
        state.regions.insert(0, parser.parse_body((), scf.YieldOp))
        state.properties[self.name] = DenseArrayBase.from_list(i64, values)

    def print(self, op: scf.IndexSwitchOp, printer: IRPrinter) -> None:
        printer.print_string(f" -> {printer.format_types(op.result_types)} " if op.results else " ")
        for value, region in zip(get_integer_array(op, self.name), op.case_regions, strict=True):
            printer.print_string(f"\ncase {value} ")
            printer.print_region(region)
        printer.print_string("\ndefault ")
        last = op.default_region.block.last_op
        printer.print_region(
            op.default_region, print_block_terminators=bool(last and (last.operands or last.attributes))
        )


_SAME_AS_LOWER_BOUND = TypeInferenceRule(
    "lb", message="failed to verify that all of {lowerBound, upperBound, step} have same type"
)

define_op(scf.YieldOp, "attr-dict ($arguments^ `:` type($arguments))?")
define_op(scf.ConditionOp, "`(` $condition `)` attr-dict ($args^ `:` type($args))?", {"condition": BOOLEAN})
define_op(scf.ReduceReturnOp, "$result attr-dict `:` type($result)")
define_op(scf.ReduceOp, "(`(` ($args^ `:` type($args))?^ `)`)? custom<Regions>() attr-dict", regions=_Reductions())
define_op(
    scf.IfOp,
    "$cond `` custom<Results>() $then_region (`else` $else_region^)? attr-dict",
    {"cond": BOOLEAN},
    results=ResultTypes("output"),
    then_region=BodyRegion(0, scf.YieldOp),
    else_region=BodyRegion(1, scf.YieldOp),
)
define_op(
    scf.ForOp,
    "(`unsigned` $unsignedCmp^)? custom<Counter>() `=` $lb `to` $ub `step` $step `` custom<Carried>() $body attr-dict",
    {"lb": constraints.SIGNLESS_OR_INDEX},
    {"ub": _SAME_AS_LOWER_BOUND, "step": _SAME_AS_LOWER_BOUND},
    unsignedCmp=CustomProperty("unsignedCmp"),
    counter=_Counter(),
    carried=_CarriedValues(),
    body=LoopBody(scf.YieldOp),
)
define_op(
    scf.ParallelOp,
    "custom<Counters>() `=` `(` $lowerBound `)` `to` ` ` `(` $upperBound `)` `step` ` ` `(` $step `)` "
    "`` custom<Initial>() $body attr-dict",
    dict.fromkeys(("lowerBound", "upperBound", "step"), INDEX),
    counters=Counters(),
    initial=_InitialValues(),
    body=LoopBody(scf.ReduceOp),
)
define_op(
    scf.WhileOp,
    "`` custom<Before>() `do` $after attr-dict-with-keyword",
    before=_WhileCondition(("arguments",), "res"),
    after=RegionVariable(1),
)
define_op(
    scf.ExecuteRegionOp,
    "`` custom<Results>() (`no_inline` $no_inline^)? $body attr-dict",
    results=ResultTypes("outs", always_in_parentheses=False),
    no_inline=CustomProperty("no_inline"),
    body=RegionVariable(),
)
define_op(
    scf.IndexSwitchOp,
    "$arg attr-dict `` custom<Cases>()",
    {"arg": INDEX},
    cases=_SwitchCases("cases", Property(constraints.I64_ARRAY, required=True)),
)
