"""The lowest layer of the parser: tokens, positions in the input and errors."""

import re
from bisect import bisect_right
from collections.abc import Callable
from typing import Any, NoReturn

from xdsl.context import Context
from xdsl.parser import Parser, ParserState
from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import MLIRTokenKind, PunctuationSpelling

from accforge.common.size_limits import format_size
from accforge.ir.asm.lexer import RegexLexer, TextToken
from accforge.ir.diagnostics import CompileError, Diagnostic, FailureKind
from accforge.ir.locations import Position


class _ParserState(ParserState[MLIRTokenKind, str]):
    lexer: RegexLexer
    current_token: TextToken

    def __init__(self, lexer: RegexLexer) -> None:
        """Reads no token yet, so that a bad first one is reported like any other."""
        self.lexer = lexer
        self.dialect_stack = ["builtin"]


class TokenParser(Parser):
    _parser_state: _ParserState

    def __init__(
        self, context: Context, source: str, filename: str, first_line: int, max_nesting: int, max_expansion: int
    ) -> None:
        super().__init__(context, "", filename)
        self._parser_state = _ParserState(RegexLexer(Input(source, filename)))
        self.source = source
        self.filename = filename
        self.max_nesting = max_nesting
        self._max_expansion = max_expansion
        # The bytes that aliases and splat constants add to the input when expanded.
        self.expanded_size = 0
        self._first_line = first_line
        self._is_ascii = source.isascii()
        # The latest offset whose column was counted, and that column, so that a long line is encoded only once.
        self._column_cache = (0, 0)
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", source))]

    def get_line_and_column(self, offset: int) -> tuple[int, int]:
        """Columns count bytes, as in MLIR."""
        index = bisect_right(self._line_starts, offset) - 1
        start = self._line_starts[index]
        width = offset - start if self._is_ascii else self._count_bytes_before(offset, start)
        return index + self._first_line, width + 1

    def _count_bytes_before(self, offset: int, line_start: int) -> int:
        cached_offset, width = self._column_cache
        if cached_offset >= line_start and cached_offset > offset and self.source.find("\n", offset, cached_offset) < 0:
            width -= len(self.source[offset:cached_offset].encode(errors="replace"))
        else:
            cached_offset, width = (cached_offset, width) if line_start <= cached_offset <= offset else (line_start, 0)
            width += len(self.source[cached_offset:offset].encode(errors="replace"))
        self._column_cache = (offset, width)
        return width

    def get_position(self, offset: int) -> Position:
        return Position(self.filename, *self.get_line_and_column(offset))

    def fail(
        self, message: str, offset: int, note: tuple[str, int] | None = None, kind: FailureKind = "input"
    ) -> NoReturn:
        notes = () if note is None else (Diagnostic("note", note[0], self.get_position(note[1])),)
        raise CompileError(kind, Diagnostic("error", message, self.get_position(offset), notes))

    def raise_wrong_token_error(self, message: str) -> NoReturn:
        """Report a missing token just after the last valid one, like MLIR's `emitWrongTokenError`."""
        self.raise_error(message, self.token.previous_end)

    def check_nesting(self, depth: int, construct_name: str) -> None:
        if depth > self.max_nesting:
            self.fail(f"{construct_name} are nested more than {self.max_nesting} deep", self.pos, kind="limit")

    def add_expanded_size(self, size: int, offset: int) -> None:
        """Count `size` bytes against the expansion limit, before they are allocated."""
        self.expanded_size += size
        if self.expanded_size > self._max_expansion:
            message = f"aliases and splat constants exceed the expansion limit of {format_size(self._max_expansion)}"
            self.fail(message, offset, kind="limit")

    @property
    def token(self) -> TextToken:
        return self._parser_state.current_token

    @property
    def pos(self) -> int:
        return self._parser_state.current_token.start

    def consume_token(self) -> TextToken:
        """Consume the current token and return it."""
        state = self._parser_state
        token, state.current_token = state.current_token, state.lexer.lex()
        return token

    def skip_to(self, position: int) -> None:
        """Resume lexing at `position`, which must be the end of a token."""
        state = self._parser_state
        state.lexer.pos = position
        state.current_token = state.lexer.lex()

    def consume_if(self, text: str) -> bool:
        state = self._parser_state
        if state.current_token.text != text:
            return False
        state.current_token = state.lexer.lex()
        return True

    def expect_token(self, text: str, context: str = "") -> None:
        if not self.consume_if(text):
            self.raise_wrong_token_error(f"expected '{text}'{context}")

    def expect_token_kind(self, kind: MLIRTokenKind, message: str) -> TextToken:
        if self.token.kind is not kind:
            self.raise_wrong_token_error(message)
        return self.consume_token()

    def parse_separated[T](self, parse: Callable[[], T]) -> list[T]:
        """One or more items with commas between them."""
        items = [parse()]
        while self.consume_if(","):
            items.append(parse())
        return items

    def parse_delimited[T](self, brackets: str, parse: Callable[[], T], context: str = "") -> list[T]:
        """Any number of items between two brackets, given as `"()"`."""
        self.expect_token(brackets[0], context)
        if self.consume_if(brackets[1]):
            return []
        items = self.parse_separated(parse)
        self.expect_token(brackets[1], context)
        return items

    # The rest is xDSL's interface, with MLIR's wording and fewer calls per token.

    def _parse_optional_token(self, expected_kind: MLIRTokenKind) -> TextToken | None:
        return self.consume_token() if self._parser_state.current_token.kind is expected_kind else None

    def parse_optional_characters(self, text: str) -> str | None:
        return text if self.consume_if(text) else None

    def parse_optional_keyword(self, keyword: str) -> str | None:
        return keyword if self.consume_if(keyword) else None

    def parse_optional_punctuation(self, punctuation: PunctuationSpelling) -> PunctuationSpelling | None:
        return punctuation if self.consume_if(punctuation) else None

    def parse_punctuation(self, punctuation: PunctuationSpelling, context_msg: str = "") -> PunctuationSpelling:
        self.expect_token(punctuation, context_msg)
        return punctuation

    def parse_keyword(self, keyword: str, context_msg: str = "") -> str:
        if not self.consume_if(keyword):
            self.raise_error(f"expected '{keyword}'{context_msg}")
        return keyword

    def parse_characters(self, text: str, context_msg: str = "") -> str:
        if text[:1].isalpha():
            return self.parse_keyword(text, context_msg)
        self.expect_token(text, context_msg)
        return text

    def parse_optional_str_literal(self) -> str | None:
        token = self.token
        if token.kind is MLIRTokenKind.STRING_LIT and "\\" not in token.text:
            return self.consume_token().text[1:-1]
        return super().parse_optional_str_literal()

    def parse_comma_separated_list[T](self, delimiter: Any, parse: Callable[[], T], context_msg: str = "") -> list[T]:
        brackets = delimiter.value
        return self.parse_separated(parse) if brackets is None else self.parse_delimited(brackets, parse, context_msg)
