"""`affine.apply`, which `acc-loop-collapse` creates. The rest of the dialect is not supported."""

from xdsl.dialects.affine import ApplyOp
from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir import Dialect

from accforge.ir.asm.format import constraints
from accforge.ir.asm.format.directives import FormatDirective, OperationState
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.asm.standard.definition import define_op
from accforge.ir.asm.standard.directives import create_required_property
from accforge.ir.diagnostics import create_op_error

DIALECT = Dialect("affine", [ApplyOp])


class _DimensionsAndSymbols(FormatDirective):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        uses, applied = parser.parse_delimited("()", parser.parse_unresolved_operand), state.properties["map"]
        if isinstance(applied, AffineMapAttr) and len(uses) != applied.data.num_dims:
            parser.raise_op_error("dimension or symbol index mismatch")
        symbols = parser.parse_delimited("[]", parser.parse_unresolved_operand) if parser.token.text == "[" else []
        state.operands["mapOperands"] = uses + symbols

    def print(self, op: ApplyOp, printer: IRPrinter) -> None:
        count = op.map.data.num_dims
        symbols = printer.format_values(op.operands[count:])
        printer.print_string(f"({printer.format_values(op.operands[:count])})" + (f"[{symbols}]" if symbols else ""))


def _verify_apply(op: ApplyOp) -> None:
    if len(op.operands) != op.map.data.num_dims + op.map.data.num_symbols:
        raise create_op_error(op, "operand count and affine map dimension and symbol count must match")
    if len(op.map.data.results) != 1:
        raise create_op_error(op, "mapping must produce one value")


define_op(
    ApplyOp,
    "$map `` custom<Inputs>() attr-dict",
    {"mapOperands": constraints.INDEX, "result": constraints.INDEX},
    {},
    _verify_apply,
    map=create_required_property("map", constraints.create_class_constraint("AffineMap attribute", AffineMapAttr)),
    inputs=_DimensionsAndSymbols(),
)
