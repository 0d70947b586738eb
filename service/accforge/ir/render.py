"""Diagnostics as text, in MLIR's form."""

from collections.abc import Mapping

from accforge.common.messages import Diagnostic, Position
from accforge.ir.job_caches import cache_per_job

_TAB_WIDTH = 8
_MAX_EXCERPT_WIDTH = 1000


@cache_per_job
def split_source_lines(source: str) -> list[str]:
    return source.removeprefix("\ufeff").split("\n")


def _format_excerpt(position: Position, sources: Mapping[str, str]) -> str:
    """Format the source line and a caret under the column. A very long line is truncated around the column."""
    lines = split_source_lines(sources[position.file]) if position.file in sources else []
    if not (1 <= position.line <= len(lines) and position.column >= 1):
        return ""
    line = lines[position.line - 1].removesuffix("\r")
    # Columns count bytes, as in MLIR.
    column = len(line.encode(errors="replace")[: position.column - 1].decode(errors="ignore"))
    if len(line) > _MAX_EXCERPT_WIDTH:
        start = max(0, column - _MAX_EXCERPT_WIDTH // 2)
        line, column = line[start : start + _MAX_EXCERPT_WIDTH], column - start
    return f"{line.expandtabs(_TAB_WIDTH)}\n{' ' * len(line[:column].expandtabs(_TAB_WIDTH))}^\n"


def render(diagnostic: Diagnostic, sources: Mapping[str, str]) -> str:
    """`file:line:col: error: ...` and its notes, ending in a newline. `sources` maps file names to their text."""
    text, previous_position = "", None
    for item in (diagnostic, *diagnostic.notes):
        text += f"{item.position or '<unknown>:0'}: {item.severity}: {item.message}\n"
        if item.position is not None and item.position != previous_position:
            text += _format_excerpt(item.position, sources)
        previous_position = item.position
    return text
