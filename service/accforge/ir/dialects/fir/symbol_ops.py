"""FIR's globals and calls."""

from typing import ClassVar

from xdsl.dialects.builtin import FunctionType, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, SymbolOpInterface

from accforge.ir.asm.format.directives import OperationState, get_types, parse_operands, parse_types, print_parts
from accforge.ir.asm.parser import IRParser
from accforge.ir.dialects.fir.constraints import Values
from accforge.ir.dialects.fir.operation import TERMINATOR, FirOp, create_traits

_LINKAGES = ("internal", "common", "linkonce", "linkonce_odr", "weak")


class Global(FirOp):
    """Its initial value is the property `initVal`, or what its region yields."""

    name = "fir.global"
    assembly_format = (
        "`` custom<Linkage>() $sym_name (`(` $initVal^ `)`)? attr-dict (`constant` $constant^)? "
        "(`target` $target^)? `:` $type `` custom<Initializer>()"
    )
    inherent = "symref linkName data_attr alignment"
    elided_attributes = ("symref", "linkName")
    result_count = 0
    region_names = ("body",)
    traits = create_traits(SymbolOpInterface(), IsolatedFromAbove())

    @staticmethod
    def parse_linkage(parser: IRParser, state: OperationState) -> None:
        if linkage := parser.parse_optional_keyword_in(_LINKAGES):
            state.properties["linkName"] = StringAttr(linkage)

    def print_linkage(self, printer: Printer) -> None:
        if linkage := self.get_string_property("linkName"):
            printer.print_string(f" {linkage}")

    @staticmethod
    def parse_initializer(parser: IRParser, state: OperationState) -> None:
        name = state.properties["sym_name"]
        assert isinstance(name, StringAttr)
        state.properties["symref"] = SymbolRefAttr(name)
        if (region := parser.parse_optional_region()) is not None:
            state.regions.append(region)

    def print_initializer(self, printer: Printer) -> None:
        if self.regions[0].blocks:
            printer.print_string(" ")
            printer.print_region(self.regions[0])


class HasValue(FirOp):
    name = "fir.has_value"
    assembly_format = "$value attr-dict `:` type(operands)"
    result_count = 0
    traits = TERMINATOR
    value: SSAValue


class AddressOf(FirOp):
    name = "fir.address_of"
    assembly_format = "`(` $symbol `)` attr-dict `:` type(results)"

    @property
    def symbol(self) -> SymbolRefAttr:
        symbol = self.properties["symbol"]
        assert isinstance(symbol, SymbolRefAttr)
        return symbol


class Call(FirOp):
    """Without a `callee`, the first operand is the procedure."""

    name = "fir.call"
    assembly_format = (
        "custom<Target>() (`proc_attrs` `` $procedure_attrs^)? (`fastmath` `` $fastmath^)? attr-dict `:` "
        "custom<Types>()"
    )
    operand_names = "values*"
    inherent = "callee arg_attrs res_attrs inline_attr accessGroups"
    elided_attributes: ClassVar[tuple[str, ...]] = ("callee",)
    result_count = None
    values: Values

    @property
    def callee(self) -> SymbolRefAttr | None:
        callee = self.properties.get("callee")
        return callee if isinstance(callee, SymbolRefAttr) else None

    @property
    def arguments(self) -> Values:
        return self.values[self.callee is None :]

    @staticmethod
    def parse_target(parser: IRParser, state: OperationState) -> None:
        procedure = parser.parse_optional_unresolved_operand()
        if procedure is None:
            state.properties["callee"] = parser.parse_attribute()
        state.operands["values"] = [*([procedure] if procedure else []), *parser.parse_op_args_list()]

    def print_target(self, printer: Printer) -> None:
        print_parts(printer, self.callee or self.values[0], "(", self.arguments, ")")

    @staticmethod
    def parse_types(parser: IRParser, state: OperationState) -> None:
        signature = parser.parse_function_type()
        procedure: list[Attribute] = [] if "callee" in state.properties else [signature]
        state.operand_types, state.result_types = [*procedure, *signature.inputs], signature.outputs.data

    def print_types(self, printer: Printer) -> None:
        printer.print_function_type(get_types(self.arguments), self.result_types)

    def find_error(self) -> str | None:
        has_target = self.callee is not None or (self.values and isinstance(self.values[0].type, FunctionType))
        return None if has_target else "needs a callee or a function value"


class Dispatch(FirOp):
    """A call to a type-bound procedure."""

    name = "fir.dispatch"
    assembly_format = "$method `` custom<Arguments>() (`proc_attrs` $procedure_attrs^)? attr-dict"
    operand_names = "object values*"
    inherent = "pass_arg_pos arg_attrs res_attrs"
    result_count = None

    @staticmethod
    def parse_arguments(parser: IRParser, state: OperationState) -> None:
        for name in ("object", "values"):
            if parser.parse_optional_punctuation("("):
                state.operands[name] = parse_operands(parser)
                parser.parse_punctuation(":")
                state.operand_types = [*state.operand_types, *parse_types(parser)]
                parser.parse_punctuation(")")
        if parser.parse_optional_punctuation("->"):
            state.result_types = parse_types(parser)

    def print_arguments(self, printer: Printer) -> None:
        for opening, values in zip(("(", " ("), self.get_operand_groups().values(), strict=True):
            if values:
                print_parts(printer, opening, values, " : ")
                print_parts(printer, get_types(values))
                printer.print_string(")")
        if self.results:
            printer.print_string(" -> ")
            print_parts(printer, self.result_types)
