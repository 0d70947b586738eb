"""MLIR's `test` dialect, for its OpenACC tests: any op in generic form, and a call whose callee need not exist."""

from typing import Self

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, prop_def, var_operand_def, var_result_def
from xdsl.parser import Parser
from xdsl.printer import Printer

from accforge.ir.diagnostics import create_op_error
from accforge.ir.interfaces.symbols import Call, as_call
from accforge.ir.overrides import OPEN_DIALECTS


@irdl_op_definition
class CallAndStoreOp(IRDLOperation):
    """`test.call_and_store @callee(%arguments), %address {...} : (types) -> types`"""

    name = "test.call_and_store"

    inputs = var_operand_def()
    outputs = var_result_def()
    callee = prop_def(SymbolRefAttr)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        callee = SymbolRefAttr(parser.parse_symbol_name())
        names = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_unresolved_operand)
        parser.parse_punctuation(",")
        names.append(parser.parse_unresolved_operand())
        attributes = parser.parse_optional_attr_dict()
        if parser.parse_optional_punctuation("<"):
            key = parser.parse_identifier()
            parser.parse_punctuation("=")
            attributes[key] = parser.parse_attribute()
            parser.parse_punctuation(">")
        parser.parse_punctuation(":")
        position, signature = parser.pos, parser.parse_function_type()
        return cls.create(
            operands=parser.resolve_operands(names, signature.inputs.data, position),
            result_types=signature.outputs.data,
            properties={"callee": callee},
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_attribute(self.callee)
        printer.print_operands(self.inputs[:-1])
        printer.print_string(", ")
        printer.print_ssa_value(self.inputs[-1])
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_operation_type(self)

    def verify_(self) -> None:
        if not self.inputs:
            raise create_op_error(self, "requires a store address as its last operand")


@as_call.register
def _get_call_info(op: CallAndStoreOp) -> Call:
    return Call(op.callee, tuple(op.inputs[:-1]))


DIALECT = Dialect("test", [CallAndStoreOp], [])
OPEN_DIALECTS.add(DIALECT.name)
