"""MLIR's tokens, one regular expression match each."""

import re

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Input, Span, Token
from xdsl.utils.mlir_lexer import KIND_BY_PUNCTUATION_SPELLING, MLIRLexer, MLIRTokenKind, StringLiteral

_BARE_ID = r"[a-zA-Z_][a-zA-Z0-9_$.]*"
SUFFIX_ID = r"(?:[0-9]+|[a-zA-Z$._-][a-zA-Z0-9$._-]*)"
_STRING_BODY = r'"(?:[^"\\\n\v\f]++|\\(?:["nt\\]|[0-9A-Fa-f]{2}))*+'
_PATTERNS = (
    (None, r"->|\{-#|#-\}|\.\.\.|[:,=<>{}()\[\]+?*|/-]"),
    (MLIRTokenKind.BARE_IDENT, _BARE_ID),
    (MLIRTokenKind.PERCENT_IDENT, "%" + SUFFIX_ID),
    (MLIRTokenKind.FLOAT_LIT, r"[0-9]+\.[0-9]*(?:[eE][+-]?[0-9]+)?"),
    (MLIRTokenKind.INTEGER_LIT, r"0x[0-9a-fA-F]+|[0-9]+"),
    (MLIRTokenKind.EXCLAMATION_IDENT, "!" + SUFFIX_ID),
    (MLIRTokenKind.HASH_IDENT, "#" + SUFFIX_ID),
    (MLIRTokenKind.STRING_LIT, _STRING_BODY + '"'),
    (MLIRTokenKind.AT_IDENT, f'@(?:{_BARE_ID}|{_STRING_BODY}")'),
    (MLIRTokenKind.CARET_IDENT, r"\^" + SUFFIX_ID),
    (MLIRTokenKind.EOF, r"\Z"),
)
_WHITESPACE = re.compile(r"(?:[ \t\r\n\0]++|//[^\n\r]*+)*+")
_TOKEN = re.compile(_WHITESPACE.pattern + "(?:" + "|".join(f"({pattern})" for _, pattern in _PATTERNS) + ")")
_KIND_OF_GROUP = (None, *(kind for kind, _ in _PATTERNS))
_UNTERMINATED_STRING = re.compile("@?" + _STRING_BODY)
_STRING = MLIRTokenKind.STRING_LIT
# Python refuses to read much longer numbers, as that takes quadratic time.
_MAX_DIGITS = 4000
_ERROR_BY_FIRST_CHARACTER = {
    "%": "invalid SSA name",
    "#": "invalid attribute name",
    "!": "invalid type identifier",
    "^": "invalid block name",
    "@": "@ identifier expected to start with letter or '_'",
    ".": "expected three consecutive dots for an ellipsis",
}


class LongNumberError(ParseError):
    pass


class TextToken(Token[MLIRTokenKind, str]):
    """A token that stores its text and creates its span lazily.

    `previous_end` is the end offset of the previous token.
    """

    __slots__ = ("kind", "previous_end", "source", "start", "text")
    text: str

    def __init__(self, kind: MLIRTokenKind, text: str, start: int, previous_end: int, source: Input[str]) -> None:
        self.kind = kind
        self.text = text
        self.start = start
        self.previous_end = previous_end
        self.source = source

    @property
    def span(self) -> Span[str]:  # type: ignore[override]
        return Span(self.start, self.start + len(self.text), self.source)


class RegexLexer(MLIRLexer):
    def lex(self) -> TextToken:
        source, previous_end = self.input, self.pos
        match = _TOKEN.match(source.content, previous_end)
        if match is None:
            raise self._create_token_error()
        group = match.lastindex or 0
        text = match[group]
        start, self.pos = match.span(group)
        kind = _KIND_OF_GROUP[group] or KIND_BY_PUNCTUATION_SPELLING[text]
        if kind is _STRING and "\\" in text and not self._is_utf8(start):
            kind = MLIRTokenKind.BYTES_LIT
        elif len(text) > _MAX_DIGITS and kind is MLIRTokenKind.INTEGER_LIT:
            raise LongNumberError(Span(start, start, source), f"a number may have at most {_MAX_DIGITS} digits")
        return TextToken(kind, text, start, previous_end, source)

    def _is_utf8(self, start: int) -> bool:
        try:
            StringLiteral(start, self.pos, self.input).bytes_contents.decode()
        except UnicodeError:
            return False
        return True

    def _create_token_error(self) -> ParseError:
        text = self.input.content
        whitespace = _WHITESPACE.match(text, self.pos)
        offset = whitespace.end() if whitespace else self.pos
        message = _ERROR_BY_FIRST_CHARACTER.get(text[offset], "unexpected character")
        if string := _UNTERMINATED_STRING.match(text, offset):
            offset = string.end()
            message = (
                "unknown escape in string literal"
                if text[offset : offset + 1] == "\\"
                else "expected '\"' in string literal"
            )
        return ParseError(Span(offset, offset, self.input), message)
