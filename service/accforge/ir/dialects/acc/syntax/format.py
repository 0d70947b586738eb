"""The assembly format of `acc` ops, in both syntax variants. `$result` stands for all results of an op."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.acc import DataBoundsType, DeclareTokenType
from xdsl.dialects.builtin import FunctionType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import IRDLOperation

from accforge.ir.asm.format.constraints import BOOLEAN, INDEX, Constraint, create_exact_constraint
from accforge.ir.asm.format.directives import (
    UNIT_SYNTAX,
    AttributeSyntax,
    AttributeVariable,
    FormatDirective,
    OperandVariable,
    OperationState,
    RegionVariable,
    TypeDirective,
)
from accforge.ir.asm.format.irdl_format import FunctionalType, IRDLFormat, TypeInferenceRule
from accforge.ir.asm.format.op_format import OpFormat
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.dialects.acc.data import is_pointer_like
from accforge.ir.dialects.acc.segments import SEGMENT_SIZES, get_segment
from accforge.ir.dialects.acc.syntax.device_clauses import DEVICE_CLAUSES
from accforge.ir.dialects.acc.syntax.operands import OperandsOrUnit, check_type_count
from accforge.ir.dialects.acc.syntax.properties import DEVICE_TYPES_SYNTAX, GENERIC_SYNTAX, PROPERTY_SYNTAX
from accforge.ir.overrides import DEFAULT_PROPERTIES, PARSERS, PRINTERS

BOUNDS_TYPE = create_exact_constraint("data bounds", DataBoundsType())
TOKEN_TYPE = create_exact_constraint("declare token", DeclareTokenType())
_BUILDABLE_TYPES = {
    "if_cond": BOOLEAN,
    "self_cond": BOOLEAN,
    "bounds": BOUNDS_TYPE,
    "token": TOKEN_TYPE,
    "launch_arg": INDEX,
    "launch_args": INDEX,
}


def _get_values(op: Operation, name: str) -> Sequence[SSAValue]:
    return op.results if name == "result" else get_segment(op, name)


def _get_explicit_properties(op: Operation) -> dict[str, Attribute]:
    defaults = DEFAULT_PROPERTIES.get(op.name, {})
    return {
        name: value
        for name, value in op.properties.items()
        if name != SEGMENT_SIZES and (name not in defaults or defaults[name] != value)
    }


class _OperandTypes(TypeDirective):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        super().parse(parser, state)
        check_type_count(parser, state.operands[self.name], state.types[self.name], state.operand_offset)


class _AddressType(TypeDirective):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        start = parser.pos
        super().parse(parser, state)
        if not is_pointer_like(state.types[self.name][0]):
            parser.raise_error("invalid kind of type specified", start)


class _FunctionalType(FunctionalType):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        start, signature = parser.pos, parser.parse_type()
        if not isinstance(signature, FunctionType):
            parser.raise_error("invalid kind of type specified", start)
        (name,) = self.inputs
        check_type_count(parser, state.operands.get(name, ()), signature.inputs.data, start)
        state.types[name], state.types[self.results] = signature.inputs.data, signature.outputs.data


@dataclass
class _Keywords(FormatDirective):
    """`name("a") implicit(true)` in any order, then `<{...}>`. Only the `keyword` syntax variant prints it."""

    op_format: OpFormat
    syntaxes: Mapping[str, AttributeSyntax]

    def parse(self, parser: IRParser, state: OperationState) -> None:
        while (name := parser.token.text) in self.syntaxes:
            if name in state.properties:
                parser.raise_error(f"`{name}` clause can appear at most once", parser.pos)
            parser.consume_token()
            if has_parentheses := self._has_parentheses(name):
                parser.expect_token("(")
            state.properties[name] = self.syntaxes[name].parse(parser)
            if has_parentheses:
                parser.expect_token(")")
        state.properties.update(parser.parse_optional_properties_dict())

    def print(self, op: Operation, printer: IRPrinter) -> None:
        if printer.options.syntax != "keyword":
            return
        properties = _get_explicit_properties(op)
        for name, syntax in self.syntaxes.items():
            if name in properties:
                with printer.delimited(*((f" {name}(", ")") if self._has_parentheses(name) else (f" {name}", ""))):
                    syntax.print(printer, properties.pop(name))
        elided = self.op_format.printed_properties
        printer.print_properties({name: value for name, value in properties.items() if name not in elided})

    def _has_parentheses(self, name: str) -> bool:
        return self.syntaxes[name] is not UNIT_SYNTAX and self.syntaxes[name] is not DEVICE_TYPES_SYNTAX


class AccFormat(IRDLFormat):
    def create_variable(self, name: str) -> FormatDirective:
        if name in self.bindings:
            return self.bindings[name]
        if name in dict(self.definition.operands):
            return OperandVariable(name, self.is_variadic(name), get_segment)
        if name in (regions := list(dict(self.definition.regions))):
            return RegionVariable(regions.index(name), prints_empty_block=False)
        return AttributeVariable(name, PROPERTY_SYNTAX.get(name, GENERIC_SYNTAX))

    def create_type_directive(self, name: str) -> FormatDirective:
        is_variadic = name != "result" and self.is_variadic(name)
        return (_OperandTypes if is_variadic else TypeDirective)(name, is_variadic, _get_values)

    def create_functional_type(self, inputs: str, results: str) -> FormatDirective:
        return _FunctionalType([name for name, _ in self.definition.operands], "result")

    def create_custom_directive(self, name: str, arguments: Sequence[str]) -> FormatDirective:
        match name, arguments:
            case "keywords", _:
                return _Keywords(self, {keyword: PROPERTY_SYNTAX.get(keyword, GENERIC_SYNTAX) for keyword in arguments})
            case "address_type", [operand]:
                return _AddressType(operand, False)
            case "operands_or_unit", [operand, property_name]:
                return OperandsOrUnit(operand, property_name, self.is_variadic(operand))
        return self.bindings.get(name) or DEVICE_CLAUSES[name]

    def parse_attr_dict(self, parser: IRParser, state: OperationState, *, with_keyword: bool) -> None:
        if not with_keyword:
            state.attributes.update(parser.parse_optional_attr_dict())
        elif (dictionary := parser.parse_optional_attr_dict_with_keyword()) is not None:
            state.attributes.update(dictionary.data)

    def print_attr_dict(self, op: Operation, printer: IRPrinter, *, with_keyword: bool) -> None:
        entries = op.attributes
        if printer.options.syntax != "keyword" or "custom<Keywords>" not in self.text:
            properties = _get_explicit_properties(op).items()
            entries = {name: value for name, value in properties if name not in self.printed_properties} | entries
        if entries:
            printer.print_string(" attributes " if with_keyword else " ")
            printer.print_attr_dict(entries)


def define_format(
    op_classes: Iterable[type[IRDLOperation]],
    assembly_format: str,
    *,
    result_type: Constraint | None = None,
    inference_rules: Mapping[str, TypeInferenceRule] | None = None,
    **bindings: FormatDirective,
) -> None:
    """Register the parser and the printer. `result_type` is for a result whose type `assembly_format` omits."""
    constraints = _BUILDABLE_TYPES if result_type is None else _BUILDABLE_TYPES | {"result": result_type}
    for op_class in op_classes:
        op_format = AccFormat(op_class, assembly_format, constraints, inference_rules or {}, bindings)
        op_format.result_names = ["result"]
        PARSERS[op_class.name] = op_format.parse
        PRINTERS[op_class.name] = op_format.print


def format_clause(keyword: str, operand: str | None = None) -> str:
    """The `oilist` clause `keyword(%a, %b : i32, i64)`. `operand` defaults to `keyword`."""
    return f"`{keyword}` `(` ${operand or keyword} `:` type(${operand or keyword}) `)`"


def create_implicit_region(terminator: type[Operation]) -> RegionVariable:
    return RegionVariable(0, terminator, prints_empty_block=False)


ASYNC_CLAUSE = "`async` `` custom<Async>()"
BOUNDS_CLAUSE = "`bounds` `(` $bounds `)`"
