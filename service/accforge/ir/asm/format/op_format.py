"""Compile a format string to directives, with the grammar and the spacing rules of `mlir-tblgen`.

xDSL's `FormatProgram` is not used: it has no `oilist`, reads the op's own IRDL definition, which for xDSL's op classes
differs from MLIR's, and has its own wording of errors.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from xdsl.ir import Operation

from accforge.ir.asm.format.directives import (
    SPACE,
    UNIT_SYNTAX,
    AttributeVariable,
    DirectiveSequence,
    FormatDirective,
    Literal,
    OIList,
    OperationState,
    OptionalGroup,
)
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter

# A literal, a directive with its arguments, or any other token.
_TOKEN = re.compile(r"`[^`]*`|(?:type|functional-type|custom<\w+>)\([^)]*\)|oilist\(|\)\?|\$?[\w-]+|\S")


def find_variables(text: str) -> dict[str, bool]:
    """The name of each variable in the format `text`, and whether it is in an optional group."""
    variables, depth = {}, 0
    for token in _TOKEN.findall(text):
        depth += (token == "(") - (token == ")?")
        if token[0] == "$":
            variables[token[1:]] = depth > 0
    return variables


class OpFormat(ABC):
    """The assembly format of one op, compiled on first use. A subclass binds its names to an op definition."""

    def __init__(self, text: str) -> None:
        self.text = text

    @abstractmethod
    def create_variable(self, name: str) -> FormatDirective:
        """`$name`"""

    @abstractmethod
    def create_type_directive(self, name: str) -> FormatDirective:
        """`type($name)`, `type(operands)` or `type(results)`"""

    @abstractmethod
    def create_functional_type(self, inputs: str, results: str) -> FormatDirective:
        """`functional-type(inputs, results)`"""

    @abstractmethod
    def create_custom_directive(self, name: str, arguments: Sequence[str]) -> FormatDirective:
        """`custom<Name>($argument, ...)`, with `name` in snake case."""

    def parse_attr_dict(self, parser: IRParser, state: OperationState, *, with_keyword: bool) -> None:
        state.properties |= parser.parse_optional_properties_dict()
        if not with_keyword or parser.consume_if("attributes"):
            state.attributes |= parser.parse_optional_attr_dict()

    @abstractmethod
    def print_attr_dict(self, op: Any, printer: IRPrinter, *, with_keyword: bool) -> None:
        """`attr-dict` or `attr-dict-with-keyword`, with its leading space."""

    @abstractmethod
    def create_op(self, parser: IRParser, state: OperationState) -> Operation: ...

    @cached_property
    def body(self) -> DirectiveSequence:
        return DirectiveSequence(_FormatParser(self).parse_elements("")[0])

    @cached_property
    def printed_properties(self) -> frozenset[str]:
        return frozenset(self.body.get_property_names())

    def parse(self, op_class: type[Operation], parser: IRParser) -> Any:
        state = OperationState(op_class)
        self.body.parse(parser, state)
        return self.create_op(parser, state)

    def print(self, op: Operation, printer: IRPrinter) -> None:
        self.body.print(op, printer)


class _AttrDict(FormatDirective):
    def __init__(self, op_format: OpFormat, *, with_keyword: bool) -> None:
        self._format = op_format
        self._with_keyword = with_keyword

    def parse(self, parser: IRParser, state: OperationState) -> None:
        if parser.token.text in ("{", "<", "attributes"):
            self._format.parse_attr_dict(parser, state, with_keyword=self._with_keyword)

    def print(self, op: Any, printer: IRPrinter) -> None:
        self._format.print_attr_dict(op, printer, with_keyword=self._with_keyword)


class _FormatParser:
    def __init__(self, op_format: OpFormat) -> None:
        self._format = op_format
        self._tokens = ["", *reversed(_TOKEN.findall(op_format.text))]
        self._should_emit_space = True
        self._is_after_punctuation = False

    def _create_error(self, message: str) -> ValueError:
        return ValueError(f"{message} in assembly format {self._format.text!r}")

    def parse_elements(self, *end_tokens: str) -> tuple[list[FormatDirective], FormatDirective | None]:
        """The directives before the next of `end_tokens`, which is not consumed, and the anchor among them."""
        directives: list[FormatDirective] = []
        anchor = None
        while self._tokens[-1] not in end_tokens:
            token = self._tokens.pop()
            if token == "^":
                anchor = directives[-1]
            else:
                directives += self._parse_element(token)
        return directives, anchor

    def _parse_element(self, token: str) -> list[FormatDirective]:
        if token.startswith("`"):
            return self._create_literal(token[1:-1])
        if token == "(":
            return [self._parse_optional_group()]
        if token == "oilist(":
            return [self._parse_oilist()]
        if token in ("attr-dict", "attr-dict-with-keyword"):
            self._is_after_punctuation = False
            return [_AttrDict(self._format, with_keyword=token != "attr-dict")]
        directive = self._create_directive(token)
        if isinstance(directive, AttributeVariable) and directive.syntax is UNIT_SYNTAX:
            return [directive]
        has_space = self._should_emit_space or not self._is_after_punctuation
        self._should_emit_space, self._is_after_punctuation = True, False
        return [SPACE, directive] if has_space else [directive]

    def _create_directive(self, token: str) -> FormatDirective:
        head, _, arguments = token.partition("(")
        match head, re.findall(r"\w+", arguments):
            case "type", [name]:
                return self._format.create_type_directive(name)
            case "functional-type", [inputs, results]:
                return self._format.create_functional_type(inputs, results)
            case _, names if head.startswith("custom<"):
                return self._format.create_custom_directive(re.sub(r"\B(?=[A-Z])", "_", head[7:-1]).lower(), names)
            case _ if token.startswith("$"):
                return self._format.create_variable(token[1:])
        raise self._create_error(f"unexpected token '{token}'" if token else "missing closing parenthesis")

    def _create_literal(self, text: str) -> list[FormatDirective]:
        if not text.strip():
            self._should_emit_space, self._is_after_punctuation = False, True
            return [SPACE] * len(text)
        unspaced_tokens = ">)}]," if self._is_after_punctuation else "<>(){}[],"
        has_space = self._should_emit_space and (len(text) > 1 or text not in unspaced_tokens)
        self._should_emit_space, self._is_after_punctuation = text not in ("<", "(", "{", "["), not text[0].isalpha()
        return [SPACE, Literal(text)] if has_space else [Literal(text)]

    def _parse_optional_group(self) -> OptionalGroup:
        directives, anchor = self.parse_elements(")?")
        self._tokens.pop()
        if anchor is None:
            raise self._create_error("optional group has no anchor")
        return OptionalGroup(directives, anchor)

    def _parse_oilist(self) -> OIList:
        clauses = {}
        while True:
            self._should_emit_space, keyword = True, self._tokens[-1].strip("`")
            clauses[keyword] = DirectiveSequence(self.parse_elements("|", ")")[0])
            if self._tokens.pop() == ")":
                return OIList(clauses)
