"""The assembly format of a `FirOp`. `custom<Name>()` calls the op's methods `parse_name` and `print_name`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation, Region, SSAValue
from xdsl.printer import Printer

from accforge.ir.asm.format.directives import (
    AttributeVariable,
    CallbackDirective,
    FormatDirective,
    OperandVariable,
    OperationState,
    RegionVariable,
    TypeDirective,
    ensure_terminator,
    is_terminator_implicit,
    parse_types,
    print_parts,
)
from accforge.ir.asm.format.op_format import OpFormat
from accforge.ir.asm.options import FirSyntax
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.dialects.fir.properties import FLAG_KEYWORDS
from accforge.ir.op_factory import get_segment_sizes_attr
lazy from accforge.ir.dialects.fir.operation import FirOp

SEGMENTS = "operandSegmentSizes"


def get_syntax_variant(printer: Printer) -> FirSyntax:
    return printer.options.fir_syntax if isinstance(printer, IRPrinter) else "attr-dict"


def _get_operand_group(op: FirOp, name: str) -> Sequence[SSAValue]:
    return op.get_operand_groups()[name]


@dataclass
class _FlagKeyword(FormatDirective):
    """A unit property, written as `if_set` or as `if_absent`."""

    name: str
    if_set: str
    if_absent: str

    def get_property_names(self) -> tuple[str, ...]:
        return (self.name,)

    def parse(self, parser: IRParser, state: OperationState) -> None:
        if parser.parse_keyword_in([self.if_set, self.if_absent]) == self.if_set:
            state.properties[self.name] = UnitAttr()

    def print(self, op: Operation, printer: IRPrinter) -> None:
        printer.print_string(self.if_set if self.name in op.properties else self.if_absent)


class _OperandTypes(TypeDirective):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        state.types[self.name] = parse_types(parser) if len(state.operands[self.name]) > 1 else [parser.parse_type()]


def _parse_functional_type(parser: IRParser, state: OperationState) -> None:
    signature = parser.parse_function_type()
    state.operand_types, state.result_types = signature.inputs.data, signature.outputs.data


class FirFormat(OpFormat):
    def __init__(self, op_class: type[FirOp], text: str) -> None:
        super().__init__(text)
        self._op_class = op_class

    def create_variable(self, name: str) -> FormatDirective:
        op_class = self._op_class
        if name in op_class.operand_groups:
            return OperandVariable(name, op_class.operand_groups[name] == "*", _get_operand_group)
        if name in op_class.region_names:
            return RegionVariable(op_class.region_names.index(name), op_class.implicit_terminator)
        if name in FLAG_KEYWORDS:
            return _FlagKeyword(name, *FLAG_KEYWORDS[name])
        return AttributeVariable(name, op_class.printed_properties[name])

    def create_type_directive(self, name: str) -> FormatDirective:
        if name not in ("operands", "results"):
            return _OperandTypes(name, True, _get_operand_group)
        field = "operand_types" if name == "operands" else "result_types"
        return CallbackDirective(
            lambda parser, state: setattr(state, field, parse_types(parser)),
            lambda op, printer: print_parts(printer, getattr(op, field)),
        )

    def create_functional_type(self, inputs: str, results: str) -> FormatDirective:
        return CallbackDirective(
            _parse_functional_type, lambda op, printer: printer.print_function_type(op.operand_types, op.result_types)
        )

    def create_custom_directive(self, name: str, arguments: Sequence[str]) -> FormatDirective:
        return CallbackDirective(getattr(self._op_class, f"parse_{name}"), getattr(self._op_class, f"print_{name}"))

    def parse_attr_dict(self, parser: IRParser, state: OperationState, *, with_keyword: bool) -> None:
        if not with_keyword or parser.consume_if("attributes"):
            state.properties |= {} if with_keyword else parser.parse_optional_properties_dict()
            state.attributes |= parser.parse_optional_attr_dict()

    def print_attr_dict(self, op: FirOp, printer: IRPrinter, *, with_keyword: bool) -> None:
        print_attr_dict(op, printer, keyword=with_keyword)

    def create_op(self, parser: IRParser, state: OperationState) -> Operation:
        op_class = self._op_class
        groups = [state.operands.get(name, ()) for name in op_class.operand_groups]
        if state.types or op_class.implied_types:
            for name, type_ in op_class.implied_types.items():
                state.types[name] = [type_] * len(state.operands.get(name, ()))
            state.operand_types = [type_ for name in op_class.operand_groups for type_ in state.types.get(name, ())]
        if op_class.has_segments:
            state.properties[SEGMENTS] = get_segment_sizes_attr(tuple(map(len, groups)))
        return op_class.create(
            operands=parser.resolve_operands(
                [use for group in groups for use in group], state.operand_types, parser.pos
            ),
            result_types=state.result_types,
            properties=state.properties,
            attributes=state.attributes,
            regions=state.regions + [Region() for _ in op_class.region_names[len(state.regions) :]],
        )


def print_attr_dict(op: FirOp, printer: Printer, *, keyword: bool = False) -> None:
    elided = op.get_format(get_syntax_variant(printer)).printed_properties
    entries = {
        name: value
        for name, value in sorted((op.properties | op.attributes).items())
        if name not in elided and name != SEGMENTS and name not in op.elided_attributes
    }
    # Declarations kept their properties in the dictionary until they got keywords.
    if (
        isinstance(printer, IRPrinter)
        and get_syntax_variant(printer) != "attr-dict"
        and not (keyword or op.keyword_format)
    ):
        printer.print_properties({name: entries.pop(name) for name in list(entries) if name in op.properties})
    printer.print_op_attributes(entries, print_keyword=keyword)


def parse_body(op_class: type[FirOp], parser: IRParser, arguments: Sequence[IRParser.Argument]) -> Region:
    """A region whose entry block `arguments` were parsed before it."""
    return ensure_terminator(parser.parse_region(arguments), op_class.implicit_terminator)


def print_body(op: FirOp, printer: Printer, region: Region) -> None:
    is_implicit = is_terminator_implicit(region, op.implicit_terminator)
    printer.print_region(region, print_entry_block_args=False, print_block_terminators=not is_implicit)
