"""FIR's multiway branches."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, UnitAttr
from xdsl.ir import Attribute, Block, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer

from accforge.ir.asm.format.directives import get_types, parse_operands, parse_types, print_parts
from accforge.ir.asm.parser import IRParser
from accforge.ir.dialects.fir.attributes import CASE_PREDICATES
from accforge.ir.dialects.fir.constraints import Values
from accforge.ir.dialects.fir.format import print_attr_dict
from accforge.ir.dialects.fir.operation import SEGMENTS, TERMINATOR, FirOp, create_segment_sizes, get_array_values


@dataclass(frozen=True)
class Case:
    tag: Attribute  # A unit attribute for the default case.
    compare_operands: Sequence[SSAValue]
    target: Block
    arguments: Sequence[SSAValue]


class Switch(FirOp):
    operand_names = "selector compared* arguments*"
    elided_attributes = ("case_tags", "compare_operand_offsets", "target_operand_offsets")
    result_count = 0
    traits = TERMINATOR
    selector: SSAValue
    compared: Values
    arguments: Values

    def _get_case_tables(self) -> tuple[Sequence[Attribute], Sequence[int], Sequence[int]]:
        tags = self.attributes.get("case_tags")
        compared = get_array_values(self.attributes.get("compare_operand_offsets")) or [0] * len(self.successors)
        argument_counts = get_array_values(self.attributes.get("target_operand_offsets"))
        return tags.data if isinstance(tags, ArrayAttr) else (), compared, argument_counts

    @property
    def cases(self) -> list[Case]:
        compared, arguments = iter(self.compared), iter(self.arguments)
        return [
            Case(tag, tuple(islice(compared, compare_count)), target, tuple(islice(arguments, argument_count)))
            for tag, compare_count, argument_count, target in zip(
                *self._get_case_tables(), self.successors, strict=True
            )
        ]

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        assert isinstance(parser, IRParser)
        unresolved = parser.parse_unresolved_operand()
        parser.parse_punctuation(":")
        selector = parser.resolve_operand(unresolved, parser.parse_type())
        cases = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, lambda: _parse_case(parser, selector.type))
        compared = [value for case in cases for value in case.compare_operands]
        arguments = [value for case in cases for value in case.arguments]
        attributes = parser.parse_optional_attr_dict()
        attributes["case_tags"] = ArrayAttr(case.tag for case in cases)
        attributes["target_operand_offsets"] = create_segment_sizes(len(case.arguments) for case in cases)
        if cls is SelectCase:
            attributes["compare_operand_offsets"] = create_segment_sizes(len(case.compare_operands) for case in cases)
        return cls.create(
            operands=[selector, *compared, *arguments],
            properties={SEGMENTS: create_segment_sizes((1, len(compared), len(arguments)))},
            attributes=attributes,
            successors=[case.target for case in cases],
        )

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.selector, " : ", self.selector.type, " ")
        with printer.in_square_brackets():
            printer.print_list(self.cases, lambda case: _print_case(printer, case))
        print_attr_dict(self, printer)

    def find_error(self) -> str | None:
        tags, compared, argument_counts = self._get_case_tables()
        if not len(tags) == len(compared) == len(argument_counts) == len(self.successors) > 0:
            return "number of conditions and successors don't match"
        if list(compared) != [len(CASE_PREDICATES.get(tag, ())) for tag in tags] or sum(compared) != len(self.compared):
            return "incorrect number of compare operand groups"
        is_valid = all(get_types(case.arguments) == list(case.target.arg_types) for case in self.cases)
        return None if is_valid else "operands do not match the arguments of a successor"


def _parse_case(parser: IRParser, selector_type: Attribute) -> Case:
    tag = parser.parse_attribute()
    parser.parse_punctuation(",")
    compared = []
    for _ in CASE_PREDICATES.get(tag, ()):
        compared.append(parser.resolve_operand(parser.parse_unresolved_operand(), selector_type))
        parser.parse_punctuation(",")
    target = parser.parse_successor()
    arguments: Sequence[SSAValue] = ()
    if parser.parse_optional_punctuation("("):
        names = parse_operands(parser)
        parser.parse_punctuation(":")
        arguments = parser.resolve_operands(names, parse_types(parser), parser.pos)
        parser.parse_punctuation(")")
    return Case(tag, compared, target, arguments)


def _print_case(printer: Printer, case: Case) -> None:
    tag = str(case.tag.value.data) if isinstance(case.tag, IntegerAttr) else case.tag
    for item in ("unit" if isinstance(tag, UnitAttr) else tag, *case.compare_operands):
        print_parts(printer, item, ", ")
    printer.print_block_name(case.target)
    if case.arguments:
        with printer.in_parens():
            print_parts(printer, case.arguments, " : ")
            print_parts(printer, get_types(case.arguments))


class Select(Switch):
    name = "fir.select"


class SelectCase(Switch):
    name = "fir.select_case"


class SelectRank(Switch):
    name = "fir.select_rank"


class SelectType(Switch):
    name = "fir.select_type"
