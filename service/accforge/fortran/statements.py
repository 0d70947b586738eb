"""The statements of a file as flang's prescanner gives them, and the way back to source text.

The prescanner expands includes and macros, joins continuation lines and removes comments, in both source forms.
Text is decoded as Latin-1, so that every byte survives.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from accforge.fortran.flang import Invocation

_LINE_MARKER = re.compile(r'#line (?:"(.*)" )?(\d+)')
# `flang -E` wraps at column 72.
_LOGICAL_LINE = re.compile(r"((?:.*&\n(?=[ !].{0,4}&))*.*)\n")
_CONTINUATION = re.compile(r"&\n[ !].{0,4}?&")
# The sentinel of conditional compilation starts an ordinary statement.
_LABEL = re.compile(r"(?i)(?:!\$(?![a-z])|!@acc|!@cuf)?([ \d]*)")
_STRING = r"""'[^']*'?|"[^"]*"?"""
_STRING_OR_CODE = re.compile(rf"""({_STRING})|[^'"]+""")
_STATEMENT = re.compile(rf"""(?:{_STRING}|[^'";]+)+""")
_HOLLERITH = re.compile(r"[(,/*=] *\d+ *[hH]")
_STRING_OR_PUNCTUATION = re.compile(rf"{_STRING}|[()\[\],:%]")
_CONSTRUCT_NAME = re.compile(r"[a-z][\w$]*:(?!:)")
_ASSIGNMENT = re.compile(r"[a-z][\w$]*(?:\(\)|%[\w$]+)*=[^,]*")
_EFFECT = re.compile(r"call[a-z]|(?:allocate|deallocate|nullify|read|write)\(|print")
_ACC_SENTINEL = "!$acc"


@dataclass(frozen=True)
class Statement:
    """A statement or a directive. `line` is the first line of the logical line that holds it."""

    file: str
    line: int
    text: str
    label: int | None = None

    @property
    def location(self) -> str:
        return f"{self.file}:{self.line}"

    @cached_property
    def code(self) -> str:
        """The text in lower case and without blanks, strings aside. Fixed form allows blanks inside any token."""
        return _STRING_OR_CODE.sub(lambda part: part[1] or _normalize_code(part[0]), self.text)

    @property
    def is_directive(self) -> bool:
        return self.text.startswith("!")

    @property
    def acc_directive(self) -> str | None:
        """The `code` behind the sentinel of an OpenACC directive."""
        return self.code.removeprefix(_ACC_SENTINEL) if self.text[:5].lower() == _ACC_SENTINEL else None

    @cached_property
    def construct_name(self) -> str:
        """The prefix `name:`, or an empty string."""
        return match[0] if (match := _CONSTRUCT_NAME.match(self.code)) else ""

    @property
    def has_effect(self) -> bool:
        """Whether this assigns, calls, allocates or does I/O. flang removes a loop or branch with no such statement."""
        action = get_action(self.code)
        return not self.construct_name and (is_assignment(action) or bool(_EFFECT.match(action)))

    def with_text(self, text: str) -> Statement:
        return replace(self, text=text)

    def make_neighbor(self, text: str) -> Statement:
        """A new statement at this one's location."""
        return Statement(self.file, self.line, text)


def _normalize_code(text: str) -> str:
    return text.replace(" ", "").encode("latin-1").lower().decode("latin-1")


def prescan(invocation: Invocation) -> list[Statement]:
    """Empty if the prescanner fails. Lowering then reports the cause."""
    flags = tuple(flag for flag in invocation.flags if flag not in ("-P", "-fno-reformat"))
    result = replace(invocation, flags=flags).run("-E", "-fpreprocess-include-lines")
    return list(_parse_statements(result.stdout.decode("latin-1"))) if result.returncode == 0 else []


def _parse_statements(text: str) -> Iterator[Statement]:
    file, line = "", 1
    for logical_line in _LOGICAL_LINE.findall(text):
        if marker := _LINE_MARKER.fullmatch(logical_line):
            file = str(Path(os.fsdecode(marker[1].encode("latin-1"))).absolute()) if marker[1] else file
            line = int(marker[2])
            continue
        for label, statement_text in _split_line(_CONTINUATION.sub("", logical_line)):
            yield Statement(file, line, statement_text, label)
        line += logical_line.count("\n") + 1


def _split_line(line: str) -> Iterator[tuple[int | None, str]]:
    # A Hollerith constant may hold a semicolon or an unmatched quote.
    is_single = ";" not in line or _HOLLERITH.search(line)
    for part in [line] if is_single else _STATEMENT.findall(line):
        prefix = _LABEL.match(part)
        assert prefix is not None
        digits, text = prefix[1].replace(" ", ""), part[prefix.end() :]
        if text or digits:
            yield int(digits) if digits else None, text or "continue"


def format_source(statements: Sequence[Statement], invocation: Invocation) -> bytes:
    """Source text that gives each statement its original file and line, and in free form its original column."""
    is_free_form = invocation.is_free_form and all(
        statement.code != "!dir$fixed" for statement in statements if statement.is_directive
    )
    read_lines = cache(_read_lines)
    output, previous = list[str](), None
    for statement in statements:
        if previous is None or (statement.file, statement.line) != (previous.file, previous.line + 1):
            name = os.fsencode(escape_line_marker_path(statement.file)).decode("latin-1")
            output.append(f'#line "{name}" {statement.line}')
        label = "" if statement.label is None else f"{statement.label} "
        if is_free_form:
            original = b"".join(read_lines(statement.file)[statement.line - 1 : statement.line])
            text = " " * (len(original) - len(original.lstrip())) + label + _align_directive(statement.text)
        else:
            text = _align_directive(statement.text) if statement.is_directive else label.ljust(6) + statement.text
        output.append(text)
        previous = statement
    return "".join(f"{line}\n" for line in output).encode("latin-1")


def escape_line_marker_path(path: str) -> str:
    """A `#line` directive has no escape sequence for a double quote."""
    return path.replace('"', "_")


def _align_directive(text: str) -> str:
    return re.sub(r"^(!\S+) +", r"\1 ", text)


def _read_lines(file: str) -> list[bytes]:
    return Path(file).read_bytes().split(b"\n") if Path(file).is_file() else []


def find_closing_parenthesis(code: str, opening_index: int) -> int:
    """The index of the parenthesis that matches `code[opening_index]`, or the length of `code` if none does."""
    depth = 0
    for token in _STRING_OR_PUNCTUATION.finditer(code, opening_index):
        depth += (token[0] in "([") - (token[0] in ")]")
        if depth == 0:
            return token.start()
    return len(code)


def find_clause_arguments(code: str, *names: str) -> list[tuple[str, slice[int, int, None]]]:
    """For each clause of a directive that has one of `names`: the name, and the range of its arguments in `code`."""
    clauses, start = list[tuple[str, slice[int, int, None]]](), 0
    while (opening := code.find("(", start)) >= 0:
        closing = find_closing_parenthesis(code, opening)
        clauses += [(name, slice(opening + 1, closing)) for name in names if code.endswith(name, start, opening)][:1]
        start = closing + 1
    return clauses


def split_list(code: str, separator: str = ",") -> list[str]:
    """Splits `code` at each `separator` outside parentheses and strings."""
    items, start, depth = [], 0, 0
    for token in _STRING_OR_PUNCTUATION.finditer(code):
        depth += (token[0] in "([") - (token[0] in ")]")
        if depth == 0 and token[0] == separator:
            items.append(code[start : token.start()])
            start = token.end()
    return [*items, code[start:]]


def strip_arguments(code: str) -> str:
    """`code` with every outermost pair of parentheses or brackets replaced by `()`, and every string by `''`."""
    code, parts, index = re.sub(_STRING, "''", code), [], 0
    while opening := re.compile(r"[(\[]").search(code, index):
        parts += [code[index : opening.start()], "()"]
        index = find_closing_parenthesis(code, opening.start()) + 1
    return "".join(parts) + code[index:]


def is_assignment(code: str) -> bool:
    """Fortran has no reserved words: `do10i=1.5` and `if(i)=0` are assignments. So is a pointer assignment."""
    return "=" in code and bool(_ASSIGNMENT.fullmatch(strip_arguments(code)))


def get_action(code: str) -> str:
    """The statement that a one-line `if`, `where` or `forall` controls, or `code` itself for any other statement."""
    if code.startswith(("if(", "where(", "forall(")) and not is_assignment(code):
        return get_action(code[find_closing_parenthesis(code, code.index("(")) + 1 :])
    return code
