"""Operands that are written together with their types."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Attribute, Operation
from xdsl.parser import UnresolvedOperand

from accforge.ir.asm.format.directives import (
    FormatDirective,
    OperationState,
    format_typed_values,
    parse_operands,
    parse_types,
)
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.dialects.acc.segments import get_segment

type TypedOperand = tuple[UnresolvedOperand, Attribute]


def parse_typed_operand(parser: IRParser) -> TypedOperand:
    """`%a : i32`"""
    operand = parser.parse_unresolved_operand()
    parser.expect_token(":")
    return operand, parser.parse_type()


def parse_typed_operands(parser: IRParser) -> list[TypedOperand]:
    """`%a, %b : i32, i64`"""
    start, operands = parser.pos, parse_operands(parser)
    parser.expect_token(":")
    types = parse_types(parser)
    check_type_count(parser, operands, types, start)
    return list(zip(operands, types, strict=True))


def check_type_count(
    parser: IRParser, operands: Sequence[UnresolvedOperand], types: Sequence[Attribute], offset: int
) -> None:
    if len(operands) != len(types):
        counts = f"got {len(operands)} operands and {len(types)} types"
        parser.raise_error(f"number of operands and types do not match: {counts}", offset)


def add_operands(state: OperationState, name: str, operands: Sequence[TypedOperand]) -> None:
    state.operands[name] = [*state.operands.get(name, ()), *(operand for operand, _ in operands)]
    state.types[name] = [*state.types.get(name, ()), *(type_ for _, type_ in operands)]


@dataclass
class OperandsOrUnit(FormatDirective):
    """`(%a : i32)` for the operand `name`, or nothing for the unit property `property_name`."""

    name: str
    property_name: str
    is_variadic: bool

    def get_property_names(self) -> tuple[str, ...]:
        return (self.property_name,)

    def is_present(self, op: Operation) -> bool:
        return self.property_name in op.properties or bool(get_segment(op, self.name))

    def parse(self, parser: IRParser, state: OperationState) -> None:
        if parser.consume_if("("):
            operands = parse_typed_operands(parser) if self.is_variadic else [parse_typed_operand(parser)]
            add_operands(state, self.name, operands)
            parser.expect_token(")")
        else:
            state.properties[self.property_name] = UnitAttr()

    def print(self, op: Operation, printer: IRPrinter) -> None:
        if values := get_segment(op, self.name):
            printer.print_string(f"({format_typed_values(printer, values)})")
