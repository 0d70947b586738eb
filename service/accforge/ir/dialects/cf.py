"""MLIR's syntax and verifiers for the `cf` dialect."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

from xdsl.dialects import cf
from xdsl.dialects.builtin import DenseArrayBase, DenseIntOrFPElementsAttr, IntegerType, VectorType, i32
from xdsl.ir import Block, Dialect, Operation, SSAValue

from accforge.ir.asm.format import constraints
from accforge.ir.asm.format.constraints import Property
from accforge.ir.asm.format.directives import (
    FormatDirective,
    OperationState,
    create_array_syntax,
    format_typed_values,
    get_values,
    parse_operands,
    parse_types,
)
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.asm.standard.definition import define_op
from accforge.ir.asm.standard.directives import (
    CustomProperty,
    DeclaringDirective,
    create_required_property,
    get_integer_array,
)
from accforge.ir.diagnostics import create_input_error, create_op_error
from accforge.ir.overrides import VERIFIERS

DIALECT = Dialect("cf")


def _format_successor(printer: IRPrinter, block: Block, values: Sequence[SSAValue]) -> str:
    return printer.format_block_name(block) + (f"({format_typed_values(printer, values)})" if values else "")


def iter_edges(op: Any) -> Iterator[tuple[Block, Sequence[SSAValue]]]:
    """Yield each successor with the operands forwarded to it."""
    if isinstance(op, cf.SwitchOp):
        bounds = pairwise(accumulate(get_integer_array(op, "case_operand_segments"), initial=0))
        successor_operands = [op.default_operands, *(op.case_operands[start:end] for start, end in bounds)]
    else:
        successor_operands = [op.arguments] if isinstance(op, cf.BranchOp) else [op.then_arguments, op.else_arguments]
    return zip(op.successors, successor_operands, strict=True)


class _Target(FormatDirective):
    """`^bb1(%a, %b : i32, f32)`"""

    def __init__(self, name: str, index: int) -> None:
        self.name = name
        self._index = index

    def parse(self, parser: IRParser, state: OperationState) -> None:
        state.successors.append(parser.parse_successor())
        if parser.consume_if("("):
            if uses := parse_operands(parser):
                parser.expect_token(":")
                state.operands[self.name], state.types[self.name] = uses, parse_types(parser)
            parser.expect_token(")")

    def print(self, op: Any, printer: IRPrinter) -> None:
        printer.print_string(_format_successor(printer, op.successors[self._index], get_values(op, self.name)))


class _Cases(DeclaringDirective):
    def declare_properties(self) -> Mapping[str, Property]:
        return {
            "case_values": Property(
                constraints.create_class_constraint("integer elements attribute", DenseIntOrFPElementsAttr)
            ),
            "case_operand_segments": Property(constraints.I32_ARRAY, required=True),
        }

    def parse(self, parser: IRParser, state: OperationState) -> None:
        (flag_type,) = state.types["flag"]
        if not isinstance(flag_type, IntegerType):
            parser.raise_op_error(f"'flag' must be integer, but got '{flag_type}'")
        parser.parse_keyword("default")
        parser.expect_token(":")
        _Target("default_operands", 0).parse(parser, state)
        values, cases = [], []
        while parser.consume_if(","):
            values.append(parser.parse_integer())
            parser.expect_token(":")
            cases.append(OperationState(state.op_class))
            _Target("case", 0).parse(parser, cases[-1])
            state.successors += cases[-1].successors
        state.operands["case_operands"] = [use for case in cases for use in case.operands.get("case", ())]
        state.types["case_operands"] = [type_ for case in cases for type_ in case.types.get("case", ())]
        sizes = [len(case.operands.get("case", ())) for case in cases]
        state.properties["case_operand_segments"] = DenseArrayBase.from_list(i32, sizes)
        if values:
            state.properties["case_values"] = DenseIntOrFPElementsAttr.from_list(
                VectorType(flag_type, [len(values)]), values
            )

    def print(self, op: Any, printer: IRPrinter) -> None:
        values = op.case_values.get_values() if op.case_values is not None else ()
        labels = ["default", *(str(value % (1 << op.flag.type.bitwidth)) for value in values)]
        lines = [
            f"\n  {label}: {_format_successor(printer, *edge)}"
            for label, edge in zip(labels, iter_edges(op), strict=True)
        ]
        printer.print_string(",".join(lines) + ("\n" if values else ""))


def _verify_switch(op: Any) -> None:
    sizes, count = get_integer_array(op, "case_operand_segments"), len(op.successors) - 1
    if len(sizes) != count or sum(sizes) != len(op.case_operands) or min(sizes, default=0) < 0:
        raise create_op_error(op, "'case_operand_segments' does not match the case operands and destinations")
    if op.case_values is not None and op.case_values.get_element_type() != op.flag.type:
        case_type = op.case_values.get_element_type()
        raise create_op_error(op, f"'flag' type ('{op.flag.type}') should match case value type ('{case_type}')")
    if (value_count := 0 if op.case_values is None else len(op.case_values)) != count:
        raise create_op_error(
            op, f"number of case values ({value_count}) should match number of case destinations ({count})"
        )


def _verify_weights(op: Operation) -> None:
    if "branch_weights" in op.properties and (count := len(get_integer_array(op, "branch_weights"))) not in (0, 2):
        raise create_input_error(op, f"expects number of branch weights to match number of successors: {count} vs 2")


@VERIFIERS.register(cf.BranchOp.name, cf.ConditionalBranchOp.name, cf.SwitchOp.name)
def _verify_edges(op: Operation) -> None:
    for index, (block, values) in enumerate(iter_edges(op)):
        if len(values) != len(block.args):
            raise create_input_error(
                op, f"branch has {len(values)} operands for successor #{index}, but target block has {len(block.args)}"
            )
        for argument_index, (value, argument) in enumerate(zip(values, block.args, strict=True)):
            if value.type != argument.type:
                raise create_input_error(op, f"type mismatch for bb argument #{argument_index} of successor #{index}")


define_op(
    cf.AssertOp,
    "$arg `,` $msg attr-dict",
    {"arg": constraints.BOOLEAN},
    msg=create_required_property("msg", constraints.STRING),
)
define_op(cf.BranchOp, "custom<Target>() attr-dict", target=_Target("arguments", 0))
define_op(
    cf.ConditionalBranchOp,
    "$cond (`weights` `(` $branch_weights^ `)`)? `,` custom<IfTrue>() `,` custom<IfFalse>() attr-dict",
    {"cond": constraints.BOOLEAN},
    {},
    _verify_weights,
    branch_weights=CustomProperty("branch_weights", Property(constraints.I32_ARRAY), create_array_syntax(i32)),
    if_true=_Target("then_arguments", 0),
    if_false=_Target("else_arguments", 1),
)
define_op(
    cf.SwitchOp,
    "$flag `:` type($flag) `,` `[` custom<Cases>() `]` attr-dict",
    {"flag": constraints.create_class_constraint("integer", IntegerType)},
    {},
    _verify_switch,
    cases=_Cases(),
)
