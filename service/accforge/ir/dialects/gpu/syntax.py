"""Custom parsers and printers that several `gpu` ops share."""

from collections.abc import Collection, Sequence

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser
from xdsl.printer import Printer

from accforge.ir.dialects.gpu.attributes import TOKEN

NamedArgument = tuple[Parser.Argument, dict[str, Attribute]]


def set_attributes[OpT: IRDLOperation](op: OpT, entries: dict[str, Attribute]) -> OpT:
    """Store a parsed attribute dictionary, whose entries may be properties of the op."""
    properties = op.get_irdl_definition().properties
    for name, value in entries.items():
        (op.properties if name in properties else op.attributes)[name] = value
    return op


def print_attributes(op: Operation, printer: Printer, *elided: str, keyword: bool = False) -> None:
    """Print the properties and attributes of `op`, except those in `elided`."""
    all_elided = (*elided, "operandSegmentSizes")
    entries = {name: value for name, value in sorted((op.properties | op.attributes).items()) if name not in all_elided}
    printer.print_op_attributes(entries, print_keyword=keyword)


def parse_value(parser: Parser, type_: Attribute) -> SSAValue:
    return parser.resolve_operand(parser.parse_unresolved_operand(), type_)


def parse_typed_value(parser: Parser) -> SSAValue:
    """`%value : type`"""
    operand = parser.parse_unresolved_operand()
    return parser.resolve_operand(operand, parse_colon_type(parser))


def parse_colon_type(parser: Parser) -> Attribute:
    parser.parse_punctuation(":")
    return parser.parse_type()


def print_typed_value(printer: Printer, value: SSAValue) -> None:
    printer.print_ssa_value(value)
    print_colon_types(printer, value)


def print_colon_types(printer: Printer, *values: SSAValue) -> None:
    printer.print_string(" : ")
    printer.print_list((value.type for value in values), printer.print_attribute)


def print_values(printer: Printer, prefix: str, values: Collection[SSAValue], suffix: str = "") -> None:
    printer.print_string(prefix)
    printer.print_list(values, printer.print_ssa_value)
    printer.print_string(suffix)


def parse_async(parser: Parser) -> tuple[bool, list[SSAValue]]:
    """`async [%dependency, ...]`, where both parts are optional."""
    is_async = parser.parse_optional_keyword("async") is not None
    tokens = parser.parse_optional_comma_separated_list(parser.Delimiter.SQUARE, lambda: parse_value(parser, TOKEN))
    return is_async, tokens or []


def print_async(printer: Printer, token: SSAValue | None, dependencies: Sequence[SSAValue]) -> None:
    printer.print_string(" " if token is None else " async")
    if dependencies:
        print_values(printer, "[" if token is None else " [", dependencies, "]")


def parse_named_arguments(parser: Parser) -> list[NamedArgument]:
    """`(%name : type {attributes} loc(...), ...)`"""

    def parse_argument() -> NamedArgument:
        argument = parser.parse_optional_argument()
        if argument is None:
            parser.raise_error("requires named arguments")
        attributes = parser.parse_optional_attr_dict()
        argument.location = parser.parse_optional_location() or argument.location
        return argument, attributes

    return parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_argument)


def parse_attributions(parser: Parser, keyword: str) -> list[NamedArgument]:
    return parse_named_arguments(parser) if parser.parse_optional_keyword(keyword) else []


def create_attribute_array(dictionaries: Sequence[dict[str, Attribute]]) -> ArrayAttr[DictionaryAttr] | None:
    return ArrayAttr(map(DictionaryAttr, dictionaries)) if any(dictionaries) else None


def print_entry_attributes(printer: Printer, array: ArrayAttr[DictionaryAttr] | None, index: int) -> None:
    if array is not None and index < len(array):
        printer.print_op_attributes(array.data[index].data)


def print_attributions(
    printer: Printer, keyword: str, arguments: Sequence[BlockArgument], array: ArrayAttr[DictionaryAttr] | None = None
) -> None:
    def print_attribution(index: int) -> None:
        print_typed_value(printer, arguments[index])
        print_entry_attributes(printer, array, index)

    if arguments:
        printer.print_string(f" {keyword}(")
        printer.print_list(range(len(arguments)), print_attribution)
        printer.print_string(")")
