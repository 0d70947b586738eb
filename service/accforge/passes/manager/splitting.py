"""Split an input into chunks at `// -----` lines, and join their outputs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from accforge.common.messages import Diagnostic, Position

SPLIT_MARKER = "// -----"


@dataclass(frozen=True)
class InputChunk:
    text: str
    first_line: int


def split_input(source: str, marker: str) -> list[InputChunk]:
    """Only a comment may follow the marker on its line, as in the header of an IR dump."""
    chunks: list[InputChunk] = []
    lines = source.split("\n")
    start = 0
    for index, line in enumerate(lines):
        if (column := _find_marker_column(line, marker)) is not None:
            chunks.append(InputChunk("\n".join([*lines[start:index], line[:column]]), start + 1))
            start = index + 1
    return [*chunks, InputChunk("\n".join(lines[start:]), start + 1)]


def diagnose_near_miss_markers(source: str, filename: str, marker: str) -> list[Diagnostic]:
    """A warning for each line that starts like the marker and does not split."""
    marker_prefix = marker[:-2] or marker
    return [
        Diagnostic(
            "warning", "near miss with file split marker", Position(filename, number, line.index(marker_prefix) + 1)
        )
        for number, line in enumerate(source.split("\n"), 1)
        if line.lstrip().startswith(marker_prefix) and _find_marker_column(line, marker) is None
    ]


def join_outputs(outputs: Iterable[str], marker: str = SPLIT_MARKER) -> str:
    return f"{marker}\n".join(outputs)


def split_output(output: str) -> list[str]:
    return re.split(f"^{SPLIT_MARKER}\n", output, flags=re.MULTILINE)


def _find_marker_column(line: str, marker: str) -> int | None:
    before, separator, after = line.partition(marker)
    return len(before) if separator and after.strip()[:2] in ("", "//") else None
