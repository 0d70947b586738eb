"""The elements of an assembly format. Each one parses and prints its own part of an op."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import DenseArrayBase, IntegerAttr, IntegerType, StringAttr, UnitAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue, TypeAttribute
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsTerminator
from xdsl.utils.mlir_lexer import MLIRTokenKind

from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter

type ValueGetter = Callable[[Any, str], Sequence[SSAValue]]


class OperationState:
    """The parts of an op that have been parsed. `operands` and `types` are keyed by operand or result name."""

    # Set by `type(operands)` and `type(results)`.
    operand_types: Sequence[Attribute] = ()
    result_types: Sequence[Attribute] = ()
    # The source offset of the most recent variadic operand.
    operand_offset = 0

    def __init__(self, op_class: type[Operation]) -> None:
        self.op_class = op_class
        self.operands: dict[str, list[UnresolvedOperand]] = {}
        self.types: dict[str, Sequence[Attribute]] = {}
        self.properties: dict[str, Attribute] = {}
        self.attributes: dict[str, Attribute] = {}
        self.arguments: list[Parser.Argument] = []
        self.regions: list[Region] = []
        self.successors: list[Block] = []

    def count_operands(self) -> int:
        return sum(map(len, self.operands.values()))


def get_values(op: Operation, name: str) -> Sequence[SSAValue]:
    """The single, optional or variadic operand or result `name`, as a sequence."""
    values = getattr(op, name)
    return values if isinstance(values, tuple) else () if values is None else (values,)


def get_types(values: Iterable[SSAValue]) -> list[Attribute]:
    return [value.type for value in values]


def parse_operands(parser: IRParser) -> list[UnresolvedOperand]:
    return (
        parser.parse_separated(parser.parse_unresolved_operand)
        if parser.token.kind is MLIRTokenKind.PERCENT_IDENT
        else []
    )


def parse_types(parser: IRParser) -> list[Attribute]:
    return parser.parse_separated(parser.parse_type)


def format_typed_values(printer: IRPrinter, values: Sequence[SSAValue]) -> str:
    """`%a, %b : i32, f32`"""
    return f"{printer.format_values(values)} : {printer.format_types(get_types(values))}"


def print_parts(printer: Printer, *parts: str | SSAValue | Attribute | Sequence[SSAValue | Attribute]) -> None:
    """Print `parts` with no separator. The elements of a sequence are separated by commas."""
    for part in parts:
        if isinstance(part, str):
            printer.print_string(part)
        elif isinstance(part, Attribute):
            printer.print_attribute(part)
        elif isinstance(part, SSAValue):
            printer.print_ssa_value(part)
        else:
            printer.print_list(part, lambda element: print_parts(printer, element))


def ensure_terminator(region: Region, terminator: type[Operation] | None) -> Region:
    if terminator is not None:
        if not region.blocks:
            region.add_block(Block())
        block = region.blocks[-1]
        if block.last_op is None or not block.last_op.has_trait(IsTerminator, value_if_unregistered=False):
            block.add_op(terminator.create())
    return region


def is_terminator_implicit(region: Region, terminator: type[Operation] | None) -> bool:
    last = region.blocks[-1].last_op if region.blocks else None
    return last is not None and type(last) is terminator and not (last.operands or last.attributes)


class FormatDirective(ABC):
    @abstractmethod
    def parse(self, parser: IRParser, state: OperationState) -> None: ...

    @abstractmethod
    def print(self, op: Any, printer: IRPrinter) -> None: ...

    def is_present(self, op: Any) -> bool:
        """Whether to print the optional group that this directive anchors, or the `oilist` clause that contains it."""
        return any(name in op.properties for name in self.get_property_names())

    def get_property_names(self) -> Iterable[str]:
        """The properties that this directive prints, which `attr-dict` therefore elides."""
        return ()


@dataclass(eq=False, repr=False)
class CallbackDirective(FormatDirective):
    parse_callback: Callable[[IRParser, OperationState], object]
    print_callback: Callable[[Any, IRPrinter], object]

    def parse(self, parser: IRParser, state: OperationState) -> None:
        self.parse_callback(parser, state)

    def print(self, op: Any, printer: IRPrinter) -> None:
        self.print_callback(op, printer)


@dataclass(eq=False, repr=False)
class Literal(FormatDirective):
    """A keyword, a punctuation token or a space."""

    text: str

    def parse(self, parser: IRParser, state: OperationState) -> None:
        if not parser.consume_if(self.text):
            parser.parse_characters(self.text)

    def print(self, op: Any, printer: IRPrinter) -> None:
        printer.print_string(self.text)


SPACE = Literal(" ")


@dataclass(eq=False, repr=False)
class OperandVariable(FormatDirective):
    """`$name`"""

    name: str
    is_variadic: bool
    get_values: ValueGetter = get_values

    def parse(self, parser: IRParser, state: OperationState) -> None:
        if self.is_variadic:
            state.operand_offset = parser.pos
            state.operands[self.name] = parse_operands(parser)
        else:
            state.operands[self.name] = [parser.parse_unresolved_operand()]

    def print(self, op: Any, printer: IRPrinter) -> None:
        printer.print_list(self.get_values(op, self.name), printer.print_ssa_value)

    def is_present(self, op: Any) -> bool:
        return bool(self.get_values(op, self.name))


class TypeDirective(OperandVariable):
    """`type($name)`"""

    def parse(self, parser: IRParser, state: OperationState) -> None:
        state.types[self.name] = parse_types(parser) if self.is_variadic else [parser.parse_type()]

    def print(self, op: Any, printer: IRPrinter) -> None:
        printer.print_list(get_types(self.get_values(op, self.name)), printer.print_attribute)


@dataclass(frozen=True)
class AttributeSyntax:
    """How one kind of attribute is written in custom syntax. `default` is printed for an absent property."""

    parse: Callable[[IRParser], Attribute] = lambda parser: parser.parse_attribute()
    print: Callable[[IRPrinter, Any], object] = lambda printer, attribute: printer.print_attribute(attribute)
    accepts: Callable[[Attribute], bool] = lambda _: True
    default: Attribute | None = None


# Prints nothing: the keyword before the variable stands for the attribute.
UNIT_SYNTAX = AttributeSyntax(lambda _: UnitAttr(), lambda *_: None, lambda attribute: isinstance(attribute, UnitAttr))
TYPE_SYNTAX = AttributeSyntax(
    lambda parser: parser.parse_type(), accepts=lambda attribute: isinstance(attribute, TypeAttribute)
)
SYMBOL_NAME_SYNTAX = AttributeSyntax(
    lambda parser: parser.parse_symbol_name(),
    lambda printer, name: printer.print_symbol_name(name.data),
    lambda attribute: isinstance(attribute, StringAttr),
)


def create_integer_syntax(type_: IntegerType, **parse_options: Any) -> AttributeSyntax:
    """An integer without its type. `parse_options` are passed to `parse_integer`."""
    return AttributeSyntax(
        lambda parser: IntegerAttr(parser.parse_integer(**parse_options), type_),
        lambda printer, number: printer.print_int(number.value.data),
        lambda attribute: isinstance(attribute, IntegerAttr),
        IntegerAttr(0, type_),
    )


def create_array_syntax(type_: IntegerType) -> AttributeSyntax:
    """`[1, 2]`, for a dense array."""
    return AttributeSyntax(
        lambda parser: DenseArrayBase.from_list(type_, parser.parse_delimited("[]", parser.parse_integer)),
        lambda printer, numbers: printer.print_string(str(list(numbers.get_values()))),
        lambda attribute: isinstance(attribute, DenseArrayBase),
    )


@dataclass(eq=False, repr=False)
class AttributeVariable(FormatDirective):
    """`$name`, for a property."""

    name: str
    syntax: AttributeSyntax

    def parse(self, parser: IRParser, state: OperationState) -> None:
        state.properties[self.name] = self.syntax.parse(parser)

    def print(self, op: Any, printer: IRPrinter) -> None:
        self.syntax.print(printer, op.properties.get(self.name, self.syntax.default))

    def get_property_names(self) -> Iterable[str]:
        return (self.name,)


@dataclass(eq=False, repr=False)
class RegionVariable(FormatDirective):
    """`$name`, for a region. An implicit `terminator` is printed only if it has operands or attributes."""

    index: int = 0
    terminator: type[Operation] | None = None
    prints_empty_block: bool = True

    def parse(self, parser: IRParser, state: OperationState) -> None:
        state.regions.append(ensure_terminator(parser.parse_region(), self.terminator))

    def print(self, op: Any, printer: IRPrinter) -> None:
        region = op.regions[self.index]
        printer.print_region(region, True, self.prints_empty_block, not is_terminator_implicit(region, self.terminator))

    def is_present(self, op: Any) -> bool:
        return bool(op.regions[self.index].blocks)


class DirectiveSequence(FormatDirective):
    def __init__(self, directives: Sequence[FormatDirective]) -> None:
        self.directives = directives
        self.parsed_directives = [directive for directive in directives if directive is not SPACE]
        self._variables = [directive for directive in directives if not isinstance(directive, Literal | TypeDirective)]

    def parse(self, parser: IRParser, state: OperationState) -> None:
        for directive in self.parsed_directives:
            directive.parse(parser, state)

    def print(self, op: Any, printer: IRPrinter) -> None:
        for directive in self.directives:
            directive.print(op, printer)

    def is_present(self, op: Any) -> bool:
        return any(variable.is_present(op) for variable in self._variables)

    def get_property_names(self) -> Iterable[str]:
        return [name for variable in self._variables for name in variable.get_property_names()]


class OptionalGroup(DirectiveSequence):
    """`(... $anchor^ ...)?`. Its first element, a literal or an operand, decides whether it is parsed."""

    def __init__(self, directives: Sequence[FormatDirective], anchor: FormatDirective) -> None:
        super().__init__(directives)
        self.anchor = anchor
        first = self.parsed_directives[0]
        self._first_token = first.text if isinstance(first, Literal) else None

    def parse(self, parser: IRParser, state: OperationState) -> None:
        token = parser.token
        if token.text == self._first_token or (self._first_token is None and token.kind is MLIRTokenKind.PERCENT_IDENT):
            super().parse(parser, state)
        elif isinstance(self.anchor, RegionVariable):
            state.regions.append(Region())

    def print(self, op: Any, printer: IRPrinter) -> None:
        if self.anchor.is_present(op):
            super().print(op, printer)

    def is_present(self, op: Any) -> bool:
        return self.anchor.is_present(op)


@dataclass(eq=False, repr=False)
class OIList(FormatDirective):
    """`oilist(... | ...)`: clauses, keyed by their first keyword, that are parsed in any order and printed in order."""

    clauses: Mapping[str, DirectiveSequence]

    def parse(self, parser: IRParser, state: OperationState) -> None:
        seen: list[str] = []
        while (keyword := parser.token.text) in self.clauses:
            if keyword in seen:
                message = f"`{keyword}` clause can appear at most once in the expansion of the oilist directive"
                parser.raise_error(message, parser.pos)
            seen.append(keyword)
            self.clauses[keyword].parse(parser, state)

    def print(self, op: Any, printer: IRPrinter) -> None:
        for clause in self.clauses.values():
            if clause.is_present(op):
                clause.print(op, printer)

    def get_property_names(self) -> Iterable[str]:
        return [name for clause in self.clauses.values() for name in clause.get_property_names()]
