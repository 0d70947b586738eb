"""The attribute variables and custom directives that the standard dialects share."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, IntegerAttr, IntegerType, i64
from xdsl.ir import Operation
from xdsl.irdl import IRDLOperation

from accforge.ir.asm.format.constraints import I64_ARRAY, UNIT, Constraint, Property, create_integer_constraint
from accforge.ir.asm.format.directives import (
    UNIT_SYNTAX,
    AttributeSyntax,
    AttributeVariable,
    FormatDirective,
    OperationState,
    RegionVariable,
    get_values,
)
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.diagnostics import create_input_error


def get_integer_array(op: Operation, name: str) -> tuple[int, ...]:
    """Return the elements of the dense array property `name`."""
    array: Any = op.properties[name]
    return tuple(array.get_values())


class DeclaringDirective(FormatDirective):
    @abstractmethod
    def declare_properties(self) -> Mapping[str, Property]:
        """The properties that this directive parses and prints, with their constraints."""

    def get_property_names(self) -> Iterable[str]:
        return self.declare_properties()


@dataclass
class PropertyVariable(DeclaringDirective):
    """A property in the generic attribute syntax. The parser checks its constraint."""

    name: str
    declared: Property

    def declare_properties(self) -> Mapping[str, Property]:
        return {self.name: self.declared}

    def parse(self, parser: IRParser, state: OperationState) -> None:
        start, value = parser.pos, parser.parse_attribute()
        if not self.declared.constraint.accepts(value):
            parser.raise_op_error(
                f"invalid kind of attribute specified: expected {self.declared.constraint.summary}", start
            )
        state.properties[self.name] = value

    def print(self, op: Any, printer: IRPrinter) -> None:
        printer.print_attribute(op.properties[self.name])


def create_required_property(name: str, constraint: Constraint) -> PropertyVariable:
    return PropertyVariable(name, Property(constraint, required=True))


class CustomProperty(AttributeVariable, DeclaringDirective):
    """A property with its own `syntax`. It counts as absent when it has its default value."""

    def __init__(self, name: str, declared: Property = UNIT, syntax: AttributeSyntax = UNIT_SYNTAX) -> None:
        super().__init__(name, syntax)
        self.declared = declared

    def declare_properties(self) -> Mapping[str, Property]:
        return {self.name: self.declared}

    def is_present(self, op: Any) -> bool:
        return op.properties.get(self.name) not in (None, self.declared.default)


class EnumProperty(PropertyVariable):
    """An integer property, written as the keyword at that index of `keywords`."""

    def __init__(self, name: str, keywords: Sequence[str], type_: IntegerType = i64, *, optional: bool = False) -> None:
        cases = range(len(keywords))
        summary = f"allowed {type_.bitwidth}-bit signless integer cases: {', '.join(map(str, cases))}"
        super().__init__(
            name, Property(create_integer_constraint(summary, type_, cases.__contains__), required=not optional)
        )
        self._keywords = keywords
        self._values = {keyword: IntegerAttr(index, type_) for index, keyword in enumerate(keywords)}

    def parse(self, parser: IRParser, state: OperationState) -> None:
        if (keyword := parser.token.text.strip('"')) in self._values:
            parser.consume_token()
            state.properties[self.name] = self._values[keyword]
        elif self.declared.required:
            expected = f"one of the following enum values for attribute '{self.name}' [{', '.join(self._keywords)}]"
            parser.raise_op_error(f"expected string or keyword containing {expected}", parser.pos)

    def print(self, op: Any, printer: IRPrinter) -> None:
        if self.name in op.properties:
            # An optional property has no space before it in the format.
            printer.print_string(
                " " * (not self.declared.required) + self._keywords[op.properties[self.name].value.data]
            )


@dataclass
class MixedIndices(PropertyVariable):
    """`[0, %i]`: constants go to the property, which marks the positions of the operands."""

    operands: str
    brackets: str

    @classmethod
    def from_names(cls, name: str, operands: str, brackets: str = "[]") -> Self:
        return cls(name, Property(I64_ARRAY, required=True), operands, brackets)

    def verify_length(self, op: Operation, length: int) -> None:
        numbers = get_integer_array(op, self.name)
        if len(numbers) != length:
            raise create_input_error(op, f"expected {length} {self.operands} values, got {len(numbers)}")
        if (count := numbers.count(DYNAMIC_INDEX)) != len(get_values(op, self.operands)):
            raise create_input_error(op, f"expected {count} dynamic {self.operands} values")

    def parse(self, parser: IRParser, state: OperationState) -> None:
        items = parser.parse_delimited(
            self.brackets,
            lambda: parser.parse_optional_unresolved_operand() or parser.parse_integer(allow_boolean=False),
        )
        state.operands[self.operands] = [item for item in items if not isinstance(item, int)]
        numbers = [item if isinstance(item, int) else DYNAMIC_INDEX for item in items]
        state.properties[self.name] = DenseArrayBase.from_list(i64, numbers)

    def print(self, op: Any, printer: IRPrinter) -> None:
        values = map(printer.format_value, get_values(op, self.operands))
        items = [
            next(values) if number == DYNAMIC_INDEX else str(number) for number in get_integer_array(op, self.name)
        ]
        printer.print_string(self.brackets[0] + ", ".join(items) + self.brackets[1])


@dataclass
class OptionalOperands(FormatDirective):
    """Operands in brackets, elided with the brackets if there are none."""

    name: str
    brackets: str

    def parse(self, parser: IRParser, state: OperationState) -> None:
        if parser.token.text == self.brackets[0]:
            state.operands[self.name] = parser.parse_delimited(self.brackets, parser.parse_unresolved_operand)

    def print(self, op: Any, printer: IRPrinter) -> None:
        if values := get_values(op, self.name):
            printer.print_string(self.brackets[0] + printer.format_values(values) + self.brackets[1])


@dataclass
class ResultTypes(FormatDirective):
    """` -> (i32, f32)`, elided if there are none."""

    name: str
    always_in_parentheses: bool = True

    def parse(self, parser: IRParser, state: OperationState) -> None:
        state.types[self.name] = parser.parse_result_types() if parser.consume_if("->") else []

    def print(self, op: Any, printer: IRPrinter) -> None:
        if text := printer.format_types(op.result_types):
            is_bare = not self.always_in_parentheses and len(op.results) == 1 and not text.startswith("(")
            printer.print_string(f" -> {text}" if is_bare else f" -> ({text})")


class BodyRegion(RegionVariable):
    """A region whose implicit terminator is printed only if the op has results."""

    def parse(self, parser: IRParser, state: OperationState) -> None:
        state.regions.append(parser.parse_body((), cast(type[IRDLOperation], self.terminator)))

    def print(self, op: Any, printer: IRPrinter) -> None:
        printer.print_region(op.regions[self.index], print_block_terminators=bool(op.results))
