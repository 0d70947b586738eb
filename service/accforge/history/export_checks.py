"""Printed IR and diagnostics as FileCheck patterns."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count

from accforge.jobs.models import Message

_STRING = r'"(?:[^"\\]|\\.)*"'
_VALUE_OR_STRING = re.compile(rf"{_STRING}|%(?P<name>[0-9]+|[-$.A-Z_a-z][-$.\w]*)", re.ASCII)
_RESULTS = re.compile(r"\s*%[^=(]* = ")
# Brackets that FileCheck would take for its own, and the marker at which the test file itself would be split.
_SPECIAL = re.compile(r"[\[{]{2,}|//(?= ---)")
_ANY_FILE = "{{.*}}"

# The pattern for a line number of the job's input, which has moved in the test.
LinePattern = Callable[[int], str]


class LiteralEscaper:
    """Escapes text that must match literally, except for the input's filename and line numbers."""

    def __init__(self, filename: str, line_pattern: LinePattern) -> None:
        self._line_pattern = line_pattern
        names = "|".join(map(re.escape, (filename, _escape_mlir_string(filename))))
        self._location_regex = re.compile(rf'(?<![^\s"(\[<])(?:{names})("?):([0-9]+)')

    def __call__(self, text: str) -> str:
        first, *rest = self._location_regex.split(text)
        locations = zip(rest[::3], rest[1::3], rest[2::3], strict=True)
        return _escape_filecheck(first) + "".join(
            f"{_ANY_FILE}{quote}:{self._line_pattern(int(line))}{_escape_filecheck(after)}"
            for quote, line, after in locations
        )


def _escape_filecheck(text: str) -> str:
    def as_regex(match: re.Match[str]) -> str:
        return "{{" + match[0].replace("[", r"\[").replace("{", r"\{") + "}}"

    return _SPECIAL.sub(as_regex, text)


def _escape_mlir_string(name: str) -> str:
    """Escape `name` as in an MLIR string literal."""
    special = re.compile(rb'[^ -~]|"')
    return special.sub(lambda match: b"\\%02X" % match[0][0], name.encode().replace(b"\\", b"\\\\")).decode()


class _ValueCaptures:
    """Replaces SSA values by variables. A name is captured anew once the region that defined it has closed."""

    def __init__(self, escaper: LiteralEscaper) -> None:
        self._escaper = escaper
        self._variables: dict[str, str] = {}
        self._used_variables: set[str] = set()
        self._live: set[str] = set()
        self._live_by_indent: dict[int, list[str]] = {}

    def build_pattern(self, line: str) -> str:
        indent = len(line) - len(line.lstrip())
        if line.startswith("}", indent):
            for inner in [candidate for candidate in self._live_by_indent if candidate > indent]:
                self._live.difference_update(self._live_by_indent.pop(inner))
        results_end = results.end() if (results := _RESULTS.match(line)) else 0
        segments, offset, defined_on_line = [], 0, set[str]()
        for match in _VALUE_OR_STRING.finditer(line):
            if name := match["name"]:
                # A new value that is not a result is an argument of the region that the line opens.
                value = self._format_value(name, indent + (match.start() >= results_end), defined_on_line)
                segments += [self._escaper(line[offset : match.start()]), "%", value]
                offset = match.end()
        return "".join(segments) + self._escaper(line[offset:])

    def _format_value(self, name: str, indent: int, defined_on_line: set[str]) -> str:
        if name in self._live and name not in defined_on_line:
            return f"[[{self._get_variable(name)}]]"
        name_regex = "[a-z0-9_]+" if re.fullmatch("[a-z0-9_]+", name) else "[-$.A-Za-z0-9_]+"
        if name in defined_on_line:  # FileCheck can refer back to only nine captures of the same line.
            return f"{{{{{name_regex}}}}}"
        defined_on_line.add(name)
        self._live.add(name)
        self._live_by_indent.setdefault(indent, []).append(name)
        return f"[[{self._get_variable(name)}:{name_regex}]]"

    def _get_variable(self, name: str) -> str:
        if name not in self._variables:
            stem = ("" if name[0].isalpha() else "V") + re.sub(r"\W", "_", name).upper()
            candidates = (f"{stem}_{number}" if number else stem for number in count())
            self._variables[name] = next(candidate for candidate in candidates if candidate not in self._used_variables)
            self._used_variables.add(self._variables[name])
        return self._variables[name]


def iter_output_checks(output: str, escaper: LiteralEscaper, prefix: str) -> Iterator[str]:
    """For `--match-full-lines`. Together they allow other names for values, and nothing else."""
    captures = _ValueCaptures(escaper)
    for number, line in enumerate(output.strip("\n").split("\n")):
        if not line.strip():
            yield f"// {prefix}-EMPTY:"
        else:
            yield f"// {prefix}{'-NEXT:' if number else ':     '} {captures.build_pattern(line)}"


def iter_diagnostic_checks(diagnostics: Iterable[Message], escaper: LiteralEscaper, prefix: str) -> Iterator[str]:
    is_shown = True
    for item in diagnostics:
        # Optimization remarks are shown only on request, and their notes with them.
        is_shown = is_shown if item.severity == "note" else item.category is None
        if is_shown:
            yield from (f"// {prefix}: {escaper(line)}" for line in re.split("[\r\n]", str(item)) if line.strip())
