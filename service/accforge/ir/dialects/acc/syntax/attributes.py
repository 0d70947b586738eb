"""MLIR's syntax for the `acc` attributes whose syntax differs in xDSL."""

from collections.abc import Iterable
from typing import cast

from xdsl.dialects import acc
from xdsl.printer import Printer

from accforge.ir.asm.token_parser import TokenParser
from accforge.ir.diagnostics import CompileError, Diagnostic
from accforge.ir.dialects.acc.attributes import FloatReductionKind
from accforge.ir.dialects.acc.data import format_modifiers
from accforge.ir.overrides import ATTRIBUTE_PARSERS, ATTRIBUTE_PRINTERS

_OPERATORS = {str(kind): kind for kind in (*acc.ReductionOpKind, *FloatReductionKind)}
_MODIFIERS: dict[str, Iterable[acc.DataClauseModifier]] = {
    "none": (),
    **{str(modifier): (modifier,) for modifier in acc.DataClauseModifier},
    "always": (acc.DataClauseModifier.ALWAYSIN, acc.DataClauseModifier.ALWAYSOUT),
}


def _parse_enum_keyword(parser: TokenParser, keywords: Iterable[str], enum_name: str) -> str:
    if parser.token.text in keywords:
        return parser.consume_token().text
    enum = f"::mlir::acc::{enum_name}"
    messages = (
        f"expected {enum} to be one of: {', '.join(keywords)}",
        f"failed to parse OpenACC_{enum_name}Attr parameter 'value' which is to be a `{enum}`",
    )
    raise CompileError(
        "input", *(Diagnostic("error", message, parser.get_position(parser.pos)) for message in messages)
    )


@ATTRIBUTE_PARSERS.register(acc.ReductionOpKindAttr.name)
def parse_reduction_operator(parser: TokenParser) -> acc.ReductionOpKindAttr:
    with parser.in_angle_brackets():
        kind = _OPERATORS[_parse_enum_keyword(parser, _OPERATORS, "ReductionOperator")]
    return acc.ReductionOpKindAttr(cast(acc.ReductionOpKind, kind))


@ATTRIBUTE_PARSERS.register(acc.DataClauseModifierAttr.name)
def _parse_modifiers(parser: TokenParser) -> acc.DataClauseModifierAttr:
    keywords = parser.parse_comma_separated_list(
        parser.Delimiter.NONE, lambda: _parse_enum_keyword(parser, _MODIFIERS, "DataClauseModifier")
    )
    return acc.DataClauseModifierAttr(frozenset(modifier for name in keywords for modifier in _MODIFIERS[name]))


@ATTRIBUTE_PRINTERS.register(acc.DataClauseModifierAttr.name)
def _print_modifiers(attribute: acc.DataClauseModifierAttr, printer: Printer) -> None:
    printer.print_string(format_modifiers(frozenset(attribute.data)))


@ATTRIBUTE_PRINTERS.register(acc.DeclareAttr.name)
def _print_declare(attribute: acc.DeclareAttr, printer: Printer) -> None:
    implicit = ", implicit = true" if attribute.implicit.value.data else ""
    printer.print_string(f"<dataClause =  {attribute.data_clause.data}{implicit}>")  # MLIR writes both spaces
