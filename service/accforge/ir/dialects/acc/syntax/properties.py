"""The custom syntax of `acc` properties, by name. Any other property has the generic attribute syntax."""

from typing import Any

from xdsl.dialects.acc import ClauseDefaultValue, ClauseDefaultValueAttr, DataClause, DataClauseAttr
from xdsl.dialects.builtin import i64
from xdsl.ir import Attribute

from accforge.ir.asm.format.directives import (
    SYMBOL_NAME_SYNTAX,
    TYPE_SYNTAX,
    UNIT_SYNTAX,
    AttributeSyntax,
    create_integer_syntax,
    print_parts,
)
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.dialects.acc.mapping_ops import DescKindAttr, FlagSet, MapFlagsAttr
from accforge.ir.dialects.acc.syntax.attributes import parse_reduction_operator
from accforge.ir.dialects.acc.syntax.device_clauses import ONLY_NONE, parse_device_type_list


def _create_enum_syntax(attribute_class: Any, enum: Any) -> AttributeSyntax:
    return AttributeSyntax(
        lambda parser: attribute_class(parser.parse_str_enum(enum)),
        lambda printer, value: printer.print_string(str(value.data)),
    )


def _create_flags_syntax(flags: type[FlagSet]) -> AttributeSyntax:
    """`to,from`"""
    return AttributeSyntax(
        lambda parser: flags(flags.parse_parameter(parser)), lambda printer, value: value.print_parameter(printer)
    )


def _print_device_types(printer: IRPrinter, types: Attribute) -> None:
    if types != ONLY_NONE:
        print_parts(printer, " (", types, ")")


GENERIC_SYNTAX = AttributeSyntax()
DEVICE_TYPES_SYNTAX = AttributeSyntax(parse_device_type_list, _print_device_types)
PROPERTY_SYNTAX = {
    **dict.fromkeys(
        ("combined", "finalize", "ifPresent", "nohost", "selfAttr", "synthetic", "unstructured"), UNIT_SYNTAX
    ),
    **dict.fromkeys(("seq", "independent", "auto_"), DEVICE_TYPES_SYNTAX),
    **dict.fromkeys(("type", "element_type"), TYPE_SYNTAX),
    "dataClause": _create_enum_syntax(DataClauseAttr, DataClause),
    "defaultAttr": _create_enum_syntax(ClauseDefaultValueAttr, ClauseDefaultValue),
    "descKind": _create_flags_syntax(DescKindAttr),
    "mapFlags": _create_flags_syntax(MapFlagsAttr),
    "elementSize": create_integer_syntax(i64),
    "reductionOperator": AttributeSyntax(
        lambda parser: parser.parse_optional_attribute() or parse_reduction_operator(parser),
        lambda printer, operator: printer.print_string(f"<{operator.data}>"),
    ),
    "sym_name": SYMBOL_NAME_SYNTAX,
}
