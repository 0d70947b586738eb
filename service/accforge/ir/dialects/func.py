"""The `func` ops that xDSL lacks, and MLIR's syntax and verifiers for all of them."""

from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Dialect, Operation, Region
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.traits import Pure

from accforge.ir.asm.format import constraints
from accforge.ir.asm.format.constraints import Property
from accforge.ir.asm.format.directives import FormatDirective, OperationState
from accforge.ir.asm.format.irdl_format import TypeInferenceRule
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.asm.standard.definition import define_op
from accforge.ir.asm.standard.directives import DeclaringDirective, create_required_property
from accforge.ir.diagnostics import create_diagnostic, create_input_error, create_op_error
from accforge.ir.op_info import verify_parent
from accforge.ir.overrides import SYMBOL_VERIFIERS, VERIFIERS
from accforge.ir.symbols import lookup_symbol


@irdl_op_definition
class CallIndirectOp(IRDLOperation):
    name = "func.call_indirect"
    callee = operand_def(FunctionType)
    arguments = var_operand_def()
    res = var_result_def()


@irdl_op_definition
class ConstantOp(IRDLOperation):
    name = "func.constant"
    value = prop_def(SymbolRefAttr)
    result = result_def()
    traits = traits_def(Pure())


DIALECT = Dialect("func", [CallIndirectOp, ConstantOp])

_FUNCTION_TYPE = constraints.create_class_constraint("function type", FunctionType)
_VALUE_ATTRIBUTES = dict.fromkeys(("arg_attrs", "res_attrs"), Property(constraints.DICTIONARIES))
_Parameter = tuple[Attribute, dict[str, Attribute]]


def _get_attribute_dictionaries(op: Operation, name: str, count: int) -> Sequence[Mapping[str, Attribute]]:
    array: Any = op.properties.get(name)
    return [{}] * count if array is None else [item.data for item in array]


class _Header(DeclaringDirective):
    """` private @name(%arg0: i32 {...}) -> i32`"""

    def declare_properties(self) -> Mapping[str, Property]:
        return _VALUE_ATTRIBUTES | {
            "sym_name": Property(constraints.STRING, required=True),
            "sym_visibility": Property(constraints.STRING),
            "function_type": Property(_FUNCTION_TYPE, required=True),
        }

    def parse(self, parser: IRParser, state: OperationState) -> None:
        if visibility := parser.parse_optional_keyword_in(("public", "private", "nested")):
            state.properties["sym_visibility"] = StringAttr(visibility)
        name = parser.parse_optional_symbol_name()
        state.properties["sym_name"] = name or parser.raise_op_error(
            "expected valid '@'-identifier for symbol name", parser.pos
        )
        inputs = parser.parse_delimited("()", lambda: self._parse_input(parser, state.arguments))
        if 0 < len(state.arguments) < len(inputs):
            parser.raise_op_error("expected either all arguments or none to have a name")
        outputs = self._parse_outputs(parser) if parser.consume_if("->") else []
        state.properties["function_type"] = FunctionType.from_lists([it for it, _ in inputs], [it for it, _ in outputs])
        for key, parameters in (("arg_attrs", inputs), ("res_attrs", outputs)):
            if any(attributes for _, attributes in parameters):
                state.properties[key] = ArrayAttr(DictionaryAttr(attributes) for _, attributes in parameters)

    @staticmethod
    def _parse_input(parser: IRParser, named: list[Parser.Argument]) -> _Parameter:
        argument = parser.parse_optional_argument()
        type_ = parser.parse_type() if argument is None else argument.type
        attributes, location = parser.parse_optional_attr_dict(), parser.parse_optional_location()
        if argument is not None:
            named.append(Parser.Argument(argument.name, type_, location))
        return type_, attributes

    @staticmethod
    def _parse_outputs(parser: IRParser) -> list[_Parameter]:
        if parser.token.text != "(":
            return [(parser.parse_type(), {})]
        return parser.parse_delimited("()", lambda: (parser.parse_type(), parser.parse_optional_attr_dict()))

    def print(self, op: func.FuncOp, printer: IRPrinter) -> None:
        printer.print_string(f" {op.sym_visibility.data} " if op.sym_visibility is not None else " ")
        printer.print_symbol_name(op.sym_name)

        def format_parameters(types: ArrayAttr[Attribute], key: str) -> list[str]:
            pairs = zip(types, _get_attribute_dictionaries(op, key, len(types)), strict=True)
            return [
                printer.format_attribute(it) + printer.capture_output(printer.print_op_attributes, attributes)
                for it, attributes in pairs
            ]

        inputs = format_parameters(op.function_type.inputs, "arg_attrs")
        if (entry := op.body.first_block) is not None:
            inputs = [
                f"{printer.format_value(it)}: {text}{printer.format_trailing_location(it.location, is_argument=True)}"
                for it, text in zip(entry.args, inputs, strict=True)
            ]
        printer.print_string(f"({', '.join(inputs)})")
        if outputs := format_parameters(op.function_type.outputs, "res_attrs"):
            is_bare = len(outputs) == 1 and not outputs[0].startswith("(") and not outputs[0].endswith("}")
            printer.print_string(f" -> {outputs[0]}" if is_bare else f" -> ({', '.join(outputs)})")


class _OptionalBody(FormatDirective):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        start, body = parser.pos, parser.parse_optional_region(state.arguments)
        if body is not None and not body.blocks:
            parser.raise_op_error("expected non-empty function body", start)
        state.regions.append(Region() if body is None else body)

    def print(self, op: func.FuncOp, printer: IRPrinter) -> None:
        if op.body.blocks:
            printer.print_string(" ")
            printer.print_region(op.body, print_entry_block_args=False)


def _verify_function(op: func.FuncOp) -> None:
    for key, role, types in (
        ("arg_attrs", "argument", op.function_type.inputs),
        ("res_attrs", "result", op.function_type.outputs),
    ):
        dictionaries = _get_attribute_dictionaries(op, key, len(types))
        if len(dictionaries) != len(types):
            raise create_op_error(
                op,
                f"expects {role} attribute array to have the same number of elements as the number of function {role}s",
            )
        if any("." not in name for attributes in dictionaries for name in attributes):
            raise create_op_error(op, f"{role}s may only have dialect attributes")
    if (entry := op.body.first_block) is None:
        if op.sym_visibility is None or op.sym_visibility.data == "public":
            raise create_op_error(op, "symbol declaration cannot have public visibility")
        return
    inputs = op.function_type.inputs.data
    if len(entry.args) != len(inputs):
        raise create_op_error(op, f"entry block must have {len(inputs)} arguments to match function signature")
    for index, (actual, declared) in enumerate(zip(entry.arg_types, inputs, strict=True)):
        if actual != declared:
            expected = f"the type of the corresponding argument in function signature('{declared}')"
            raise create_op_error(op, f"type of entry block argument #{index}('{actual}') must match {expected}")


@VERIFIERS.register(func.ReturnOp.name)
def _verify_return(op: func.ReturnOp) -> None:
    verify_parent(op, func.FuncOp.name)
    function: Any = op.parent_op()
    outputs, name = function.function_type.outputs.data, function.sym_name.data
    if len(op.operands) != len(outputs):
        raise create_op_error(
            op, f"has {len(op.operands)} operands, but enclosing function (@{name}) returns {len(outputs)}"
        )
    for index, (actual, declared) in enumerate(zip(op.operand_types, outputs, strict=True)):
        if actual != declared:
            expected = f"function result type ('{declared}') in function @{name}"
            raise create_input_error(op, f"type of return operand {index} ('{actual}') doesn't match {expected}")


def _lookup_function_type(op: Operation, reference: SymbolRefAttr) -> Any:
    """Return the type of the referenced function, or None.

    Device routines become `gpu.func` ops, but are still called through `func.call`.
    """
    target = lookup_symbol(op, reference)
    if target is None or target.name not in (func.FuncOp.name, "gpu.func") or getattr(target, "is_kernel", False):
        return None
    return target.properties["function_type"]


@SYMBOL_VERIFIERS.register(func.CallOp.name)
def _verify_callee(op: func.CallOp) -> None:
    callee = _lookup_function_type(op, op.callee)
    if callee is None:
        raise create_op_error(op, f"'{op.callee.root_reference.data}' does not reference a valid function")
    if len(callee.inputs) != len(op.operands):
        raise create_op_error(op, "incorrect number of operands for callee")
    for index, (actual, declared) in enumerate(zip(op.operand_types, callee.inputs, strict=True)):
        if actual != declared:
            provided = f"but provided '{actual}' for operand number {index}"
            raise create_op_error(op, f"operand type mismatch: expected operand type '{declared}', {provided}")
    if len(callee.outputs) != len(op.results):
        raise create_op_error(op, "incorrect number of results for callee")
    for index, (actual, declared) in enumerate(zip(op.result_types, callee.outputs, strict=True)):
        if actual != declared:
            note = create_diagnostic(op, "note", f"function result types: {', '.join(map(str, callee.outputs))}")
            raise create_op_error(op, f"result type mismatch at index {index}", note)


@SYMBOL_VERIFIERS.register(ConstantOp.name)
def _verify_constant(op: ConstantOp) -> None:
    function_type = _lookup_function_type(op, op.value)
    if function_type is None:
        raise create_op_error(op, f"reference to undefined function '{op.value.root_reference.data}'")
    if function_type != op.result.type:
        raise create_op_error(op, "reference to function with mismatched type")


define_op(
    func.FuncOp,
    "`` custom<Header>() attr-dict-with-keyword `` custom<OptionalBody>()",
    {},
    {},
    _verify_function,
    in_dictionary={"no_inline": constraints.UNIT},
    header=_Header(),
    optional_body=_OptionalBody(),
)
define_op(func.ReturnOp, "attr-dict ($arguments^ `:` type($arguments))?")
define_op(
    func.CallOp,
    "$callee `(` $arguments `)` attr-dict `:` functional-type(operands, results)",
    in_dictionary=_VALUE_ATTRIBUTES | {"no_inline": constraints.UNIT},
    callee=create_required_property("callee", constraints.FLAT_SYMBOL),
)
define_op(
    CallIndirectOp,
    "$callee `(` $arguments `)` attr-dict `:` type($callee)",
    {"callee": _FUNCTION_TYPE},
    {
        "arguments": TypeInferenceRule(
            "callee", lambda type_: type_.inputs.data, "failed to verify that callee input types match argument types"
        ),
        "res": TypeInferenceRule(
            "callee", lambda type_: type_.outputs.data, "failed to verify that callee result types match result types"
        ),
    },
    in_dictionary=_VALUE_ATTRIBUTES,
)
define_op(
    ConstantOp,
    "attr-dict $value `:` type($result)",
    value=create_required_property("value", constraints.FLAT_SYMBOL),
    result_name="f",
)
