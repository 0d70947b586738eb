"""The text of a pipeline, in the syntax of `mlir-opt --pass-pipeline`."""

import re
from dataclasses import dataclass

from accforge.common.messages import CompileError, Diagnostic, FailureKind, Position
from accforge.common.size_limits import LOCAL_SIZE_LIMITS

PIPELINE_FILE = "<pipeline>"

_NAME = re.compile(r"[^\s,(){}]+")
_OPTION_NAME = re.compile(r"[^\s={}]+")
_SPACE = re.compile(r"\s*")
_CLOSING_DELIMITERS = {"{": "}", '"': '"', "'": "'"}


@dataclass(frozen=True)
class ParsedOption:
    name: str
    value: str | None
    position: Position


@dataclass(frozen=True)
class PipelineElement:
    """A pass with its options or, when it has `children`, an op name with the pipeline to run on such ops."""

    name: str
    position: Position
    options: tuple[ParsedOption, ...] = ()
    children: tuple[PipelineElement, ...] | None = None


def create_pipeline_error(position: Position, message: str, kind: FailureKind = "input") -> CompileError:
    return CompileError(kind, Diagnostic("error", message, position))


def create_step_limit_error(position: Position, max_steps: int) -> CompileError:
    return create_pipeline_error(position, f"the pipeline is longer than the limit of {max_steps} steps", "limit")


def parse_pipeline(
    text: str, max_nesting: int, max_steps: int = LOCAL_SIZE_LIMITS.max_steps
) -> tuple[PipelineElement, ...]:
    return _PipelineParser(text, max_nesting, max_steps).parse_pipeline()


class _PipelineParser:
    def __init__(self, text: str, max_nesting: int, max_steps: int) -> None:
        self.text = text
        self.max_nesting = max_nesting
        self.max_steps = max_steps
        self.leaf_count = 0
        self.offset = 0
        self.line, self.line_start, self.scanned_offset = 1, 0, 0

    def parse_pipeline(self) -> tuple[PipelineElement, ...]:
        elements = self.parse_elements(depth=0)
        if self.peek_char():
            raise create_pipeline_error(
                self.get_position(), f"expected ',' or the end of the pipeline, found '{self.peek_char()}'"
            )
        return elements

    def parse_elements(self, depth: int) -> tuple[PipelineElement, ...]:
        if depth > self.max_nesting:
            raise create_pipeline_error(
                self.get_position(), f"the pipeline nests deeper than {self.max_nesting} levels", "limit"
            )
        if self.peek_char() in ("", ")"):
            return ()
        parsed_elements = [self.parse_element(depth)]
        while self.consume_if(","):
            parsed_elements.append(self.parse_element(depth))
        return tuple(parsed_elements)

    def parse_element(self, depth: int) -> PipelineElement:
        position, name = self.parse_name(_NAME, "a pass or operation name")
        if self.consume_if("("):
            children = self.parse_elements(depth + 1)
            if not self.consume_if(")"):
                raise create_pipeline_error(self.get_position(), f"expected ')' to close '{name}('")
            if not children:
                self.count_leaf(position)
            return PipelineElement(name, position, children=children)
        self.count_leaf(position)
        return PipelineElement(name, position, self.parse_options() if self.consume_if("{") else ())

    def count_leaf(self, position: Position) -> None:
        self.leaf_count += 1
        if self.leaf_count > self.max_steps:
            raise create_step_limit_error(position, self.max_steps)

    def parse_options(self) -> tuple[ParsedOption, ...]:
        parsed_options = []
        while not self.consume_if("}"):
            position, name = self.parse_name(_OPTION_NAME, "an option name or '}'")
            parsed_options.append(ParsedOption(name, self.parse_value() if self.consume_if("=") else None, position))
        return tuple(parsed_options)

    def parse_value(self) -> str:
        """Parse up to the next space or closing brace that is outside quotes and braces."""
        start, position = self.offset, self.get_position()
        open_delimiters: list[str] = []
        while self.offset < len(self.text):
            char = self.text[self.offset]
            if open_delimiters and char == _CLOSING_DELIMITERS[open_delimiters[-1]]:
                open_delimiters.pop()
            elif char in _CLOSING_DELIMITERS and (not open_delimiters or open_delimiters[-1] == "{"):
                open_delimiters.append(char)
            elif not open_delimiters and (char.isspace() or char == "}"):
                break
            self.offset += 1
        if open_delimiters:
            raise create_pipeline_error(
                position, f"unterminated option value: no closing {_CLOSING_DELIMITERS[open_delimiters[-1]]}"
            )
        value = self.text[start : self.offset]
        return value[1:-1] if value[:1] in _CLOSING_DELIMITERS and value[-1] == _CLOSING_DELIMITERS[value[0]] else value

    def parse_name(self, pattern: re.Pattern[str], expected: str) -> tuple[Position, str]:
        self.peek_char()
        position, match = self.get_position(), pattern.match(self.text, self.offset)
        if match is None:
            raise create_pipeline_error(position, f"expected {expected}")
        self.offset = match.end()
        return position, match[0]

    def peek_char(self) -> str:
        space = _SPACE.match(self.text, self.offset)
        assert space is not None
        self.offset = space.end()
        return self.text[self.offset : self.offset + 1]

    def consume_if(self, character: str) -> bool:
        is_match = self.peek_char() == character
        self.offset += is_match
        return is_match

    def get_position(self) -> Position:
        self.line += self.text.count("\n", self.scanned_offset, self.offset)
        self.line_start = self.text.rfind("\n", self.scanned_offset, self.offset) + 1 or self.line_start
        self.scanned_offset = self.offset
        return Position(PIPELINE_FILE, self.line, self.offset - self.line_start + 1)
