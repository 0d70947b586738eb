"""The assembly format of an op whose operands and results are declared in an IRDL class."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from xdsl.ir import Attribute, Operation
from xdsl.irdl import AttrSizedOperandSegments, IRDLOperation, Variadicity

from accforge.ir.asm.format.constraints import Constraint
from accforge.ir.asm.format.directives import (
    FormatDirective,
    OperandVariable,
    OperationState,
    TypeDirective,
    get_values,
)
from accforge.ir.asm.format.op_format import OpFormat
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.op_factory import create_op, get_segment_sizes_attr

_SEGMENTS = AttrSizedOperandSegments.attribute_name


@dataclass(frozen=True)
class TypeInferenceRule:
    """Derives the types of an operand or result from the type of `source`. The verifier reports `message`."""

    source: str
    derive: Callable[[Any], Attribute | Sequence[Attribute]] = lambda type_: type_
    message: str = "requires the same type for all operands and results"

    def infer_types(self, source: Attribute, count: int) -> Sequence[Attribute]:
        derived = self.derive(source)
        return [derived] * count if isinstance(derived, Attribute) else derived


@dataclass(eq=False, repr=False)
class FunctionalType(FormatDirective):
    """`(i32, f32) -> f32`, for the operands named in `inputs` and the result named `results`."""

    inputs: Sequence[str]
    results: str

    def parse(self, parser: IRParser, state: OperationState) -> None:
        inputs, state.types[self.results] = parser.parse_signature()
        for name in self.inputs[:-1]:
            state.types[name], inputs = inputs[: len(state.operands[name])], inputs[len(state.operands[name]) :]
        state.types[self.inputs[-1]] = inputs

    def print(self, op: Any, printer: IRPrinter) -> None:
        printer.print_function_type(
            [value.type for name in self.inputs for value in get_values(op, name)], op.result_types
        )


class IRDLFormat(OpFormat):
    """`bindings` maps the name of each property, region and custom directive in `text` to its directive.

    A type that `text` omits comes from `inference_rules`, or from a constraint with a buildable type.
    """

    def __init__(
        self,
        op_class: type[IRDLOperation],
        text: str,
        constraints: Mapping[str, Constraint],
        inference_rules: Mapping[str, TypeInferenceRule],
        bindings: Mapping[str, FormatDirective],
    ) -> None:
        super().__init__(text)
        self.definition = op_class.get_irdl_definition()
        self.constraints = constraints
        self.inference_rules = inference_rules
        self.bindings = bindings
        self.result_names = [name for name, _ in self.definition.results]

    def is_variadic(self, name: str) -> bool:
        values: dict[str, Any] = dict(self.definition.operands) | dict(self.definition.results)
        return values[name].variadicity is Variadicity.VARIADIC

    def create_variable(self, name: str) -> FormatDirective:
        return self.bindings.get(name) or OperandVariable(name, self.is_variadic(name))

    def create_type_directive(self, name: str) -> FormatDirective:
        return TypeDirective(name, self.is_variadic(name))

    def create_functional_type(self, inputs: str, results: str) -> FormatDirective:
        names = [name for name, _ in self.definition.operands] if inputs == "operands" else [inputs]
        return FunctionalType(names, self.result_names[0] if results == "results" else results)

    def create_custom_directive(self, name: str, arguments: Sequence[str]) -> FormatDirective:
        return self.bindings[name]

    def create_op(self, parser: IRParser, state: OperationState) -> Operation:
        definition = cast(type[IRDLOperation], state.op_class).get_irdl_definition()
        operands, sizes = [], []
        for name, _ in definition.operands:
            uses = state.operands.get(name, ())
            sizes.append(len(uses))
            if uses or name in state.types or name in self.inference_rules:
                types = self._resolve_types(parser, state, name, len(uses))
                operands += parser.resolve_operands(uses, types, parser.op_offset)
        if _SEGMENTS in definition.properties:
            state.properties[_SEGMENTS] = get_segment_sizes_attr(tuple(sizes))
        results = [type_ for name in self.result_names for type_ in self._resolve_types(parser, state, name, 1)]
        return create_op(
            state.op_class, operands, results, state.properties, state.attributes, state.regions, state.successors
        )

    def _resolve_types(self, parser: IRParser, state: OperationState, name: str, count: int) -> Sequence[Attribute]:
        constraint = self.constraints.get(name)
        if name in state.types:
            if constraint is not None and constraint.is_checked_by_parser:
                self._check_parsed_types(parser, name, state.types[name])
            return state.types[name]
        if (rule := self.inference_rules.get(name)) is None:
            return (
                [] if constraint is None or constraint.buildable_type is None else [constraint.buildable_type] * count
            )
        source = state.types[rule.source][0]
        # As in MLIR, a type that is only copied is checked by the verifier.
        if rule.derive is not TypeInferenceRule.derive and rule.source in self.constraints:
            self._check_parsed_types(parser, rule.source, [source])
        return rule.infer_types(source, count)

    def _check_parsed_types(self, parser: IRParser, name: str, types: Sequence[Attribute]) -> None:
        constraint = self.constraints[name]
        for type_ in types:
            if not constraint.accepts(type_):
                message = f"invalid kind of type specified: '{name}' must be {constraint.summary}, but got '{type_}'"
                parser.raise_op_error(message, parser.token.previous_end)
