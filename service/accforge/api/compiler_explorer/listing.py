"""The output as `asm` lines: filtered, and each with its source line and the labels that it names."""

import re
from collections.abc import Iterator
from typing import Any

from accforge.api.compiler_explorer.catalog import Compiler
from accforge.api.compiler_explorer.request import SOURCE_NAME, Filters
from accforge.jobs.models import LineMap

Line = dict[str, Any]

_LABEL = re.compile(r"\$L__\w+")
# Only those that say nothing about the program. PTX also declares its kernels and registers with directives.
_DIRECTIVE = re.compile(r"\s*(#line|\.loc|\.file|\.version|\.target|\.address_size)\s")
_DEBUG_SECTION = re.compile(r"\s*\.section\s+\.debug")


def split_lines(text: str) -> list[str]:
    return text.rstrip("\n").split("\n") if text else []


def build_listing(text: str, origins: LineMap, compiler: Compiler, filters: Filters) -> dict[str, Any]:
    """The fields `asm` and `labelDefinitions` of a result."""
    numbered = list(enumerate(split_lines(text), 1))
    if compiler.output_kind != "mlir":
        numbered = _apply_filters(numbered, filters)
    sources = _map_source_lines(origins)
    texts = [_trim_whitespace(line) if filters.trim else line for _, line in numbered]
    asm = [
        {"text": line, "source": sources.get(number), "labels": _find_label_uses(line)}
        for (number, _), line in zip(numbered, texts, strict=True)
    ]
    return {
        "asm": asm,
        "labelDefinitions": {
            name: line_number for line_number, line in enumerate(texts, 1) if (name := _get_defined_label(line))
        },
    }


def _apply_filters(numbered: list[tuple[int, str]], filters: Filters) -> list[tuple[int, str]]:
    if filters.directives:
        numbered = list(_skip_directives(numbered))
    if filters.comment_only:
        numbered = [(number, line) for number, line in numbered if not line.lstrip().startswith("//")]
    if filters.labels:
        used = {None, *(label["name"] for _, line in numbered for label in _find_label_uses(line))}
        numbered = [(number, line) for number, line in numbered if _get_defined_label(line) in used]
    # What was taken out leaves runs of blank lines.
    previous = ["", *(line for _, line in numbered)]
    return [item for item, before in zip(numbered, previous, strict=False) if item[1].strip() or before.strip()]


def _skip_directives(numbered: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    in_debug_section = False
    for number, line in numbered:
        if in_debug_section or _DEBUG_SECTION.match(line):
            in_debug_section = "}" not in line
        elif not _DIRECTIVE.match(line):
            yield number, line


def _trim_whitespace(line: str) -> str:
    tokens = re.findall(r'(?:"(?:[^"\\]|\\.)*"|\S)+', line)
    return ("  " if tokens and line[0].isspace() else "") + " ".join(tokens)


def _get_defined_label(line: str) -> str | None:
    return line[:-1] if line.endswith(":") and _LABEL.fullmatch(line[:-1]) else None


def _find_label_uses(line: str) -> list[Line]:
    uses = () if _get_defined_label(line) else _LABEL.finditer(line)
    return [{"name": use[0], "range": {"startCol": use.start() + 1, "endCol": use.end() + 1}} for use in uses]


def _map_source_lines(origins: LineMap) -> dict[int, Line]:
    """A line has room for one origin. One in the editor's own text comes first, since only that can be shown."""
    sources: dict[int, Line] = {}
    for line, file, line_number in sorted(origins.lines, key=lambda row: origins.files[row[1]] != SOURCE_NAME):
        is_main = origins.files[file] == SOURCE_NAME
        sources.setdefault(
            line, {"file": None if is_main else origins.files[file], "line": line_number, "mainsource": is_main}
        )
    return sources
