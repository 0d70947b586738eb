"""The syntax of `acc.loop`."""

from xdsl.dialects import acc
from xdsl.ir import Attribute, Operation

from accforge.ir.asm.format.directives import (
    AttributeSyntax,
    AttributeVariable,
    FormatDirective,
    OperationState,
    format_typed_values,
    parse_types,
    print_parts,
)
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.dialects.acc.segments import get_segment
from accforge.ir.dialects.acc.syntax.format import define_format, format_clause
from accforge.ir.dialects.acc.syntax.operands import add_operands, parse_typed_operands

_CONSTRUCTS = {kind.removesuffix("_loop"): kind for kind in acc.CombinedConstructsType}


def _parse_construct(parser: IRParser) -> Attribute:
    construct = parser.parse_optional_keyword_in(_CONSTRUCTS)
    if construct is None:
        parser.raise_error("expected compute construct name")
    return acc.CombinedConstructsTypeAttr(_CONSTRUCTS[construct])


class _LoopControl(FormatDirective):
    """`control(%i : i32) = (%a : i32) to (%b : i32) step (%c : i32)`, the body, and the types of the results."""

    _RANGE = (("=", "lowerbound", " = ("), ("to", "upperbound", " to ("), ("step", "step", "  step ("))

    def parse(self, parser: IRParser, state: OperationState) -> None:
        arguments = self._parse_range(parser, state) if parser.consume_if("control") else None
        state.regions.append(parser.parse_region(arguments))
        if parser.consume_if("("):
            state.types["result"] = parse_types(parser)
            parser.expect_token(")")

    def _parse_range(self, parser: IRParser, state: OperationState) -> list[IRParser.Argument]:
        arguments = parser.parse_delimited("()", parser.parse_argument)
        for token, name, _ in self._RANGE:
            parser.parse_characters(token)
            parser.expect_token("(")
            start = parser.pos
            add_operands(state, name, parse_typed_operands(parser))
            if len(state.operands[name]) != len(arguments):
                parser.raise_error(f"expected {len(arguments)} operands", start)
            parser.expect_token(")")
        return arguments

    def print(self, op: Operation, printer: IRPrinter) -> None:
        region = op.regions[0]
        if region.first_block is not None and region.first_block.args:
            arguments = (format_typed_values(printer, (argument,)) for argument in region.first_block.args)
            printer.print_string(f"control({', '.join(arguments)})")
            for _, name, prefix in self._RANGE:
                printer.print_string(f"{prefix}{format_typed_values(printer, get_segment(op, name))})")
            printer.print_string(" ")
        printer.print_region(region, print_entry_block_args=False, print_empty_block=False)
        if op.results:
            print_parts(printer, "(", op.result_types, ")")


define_format(
    [acc.LoopOp],
    f"""oilist(`combined` `(` $combined `)`)
    oilist(`gang` `` custom<Gang>() | `worker` `` custom<Worker>() | `vector` `` custom<Vector>()
      | {format_clause("private", "private_operands")} | {format_clause("firstprivate", "firstprivate_operands")}
      | `tile` `` custom<Tile>()
      | {format_clause("reduction", "reduction_operands")} | {format_clause("cache", "cache_operands")})
    custom<LoopControl>()
    `` custom<Keywords>($inclusiveUpperbound, $collapse, $collapseDeviceType, $seq, $independent, $auto_, $unstructured)
    attr-dict-with-keyword""",
    combined=AttributeVariable(
        "combined",
        AttributeSyntax(_parse_construct, lambda printer, kind: printer.print_string(kind.data.removesuffix("_loop"))),
    ),
    loop_control=_LoopControl(),
)
