"""The guard against unknown bugs of flang: each statement with an effect in a construct must appear in the IR."""

import os
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence

from accforge.fortran.constructs import find_constructs
from accforge.fortran.edits import SourceEditor
from accforge.fortran.errors import FrontEndError
from accforge.fortran.locations import find_located_lines
from accforge.fortran.statements import Statement, escape_line_marker_path, is_assignment

_JUMP = re.compile(r"goto|exit|cycle|return|stop|errorstop|failimage|if\(.*\)\d+,\d+,\d+$")


def check_dropped_statements(
    statements: Sequence[Statement], hlfir: bytes, lower: Callable[[Sequence[Statement]], bytes | None]
) -> None:
    """`hlfir` is the IR of `statements`. `lower` gives that of other statements, or None if flang fails."""
    if not (dropped := find_dropped_statements(statements, hlfir)):
        return
    # flang also removes unreachable code. With every jump conditional there is none.
    editor = _make_jumps_conditional(statements)
    if editor.has_edits:
        reachable_hlfir = lower(editor.apply())
        still_dropped = set(find_dropped_statements(statements, reachable_hlfir) if reachable_hlfir else ())
        dropped = [statement for statement in dropped if statement in still_dropped]
    if dropped:
        message = "flang generated no code for this statement of an OpenACC construct, so the result would be wrong"
        raise FrontEndError(f"{message}; this is a bug of flang, so restructure the construct", dropped[0].location)


def find_dropped_statements(statements: Sequence[Statement], hlfir: bytes) -> list[Statement]:
    indices = sorted({index for region in find_constructs(statements).regions for index in region})
    located = _find_located_logical_lines(statements, hlfir) if indices else set()
    return [
        statements[index]
        for index in indices
        if (statements[index].file, statements[index].line) not in located
        and statements[index].has_effect
        and not _is_atomic(statements, index)
    ]


def _find_located_logical_lines(statements: Sequence[Statement], hlfir: bytes) -> set[tuple[str, int]]:
    """A location on a continuation line counts for the first line of its statement."""
    first_lines = defaultdict[str, set[int]](set)
    for statement in statements:
        first_lines[statement.file].add(statement.line)
    lines_by_file = defaultdict[str, set[int]](set)
    for file, lines in find_located_lines(hlfir).items():
        lines_by_file[_normalize_name(file)] |= lines
    located = set()
    for file, lines in first_lines.items():
        starts = [0, *sorted(lines)]
        located |= {(file, starts[bisect_right(starts, n) - 1]) for n in lines_by_file[_normalize_name(file)]}
    return located


def _normalize_name(file: str) -> str:
    """flang resolves a relative path against `$PWD`, which may hold a symbolic link."""
    return escape_line_marker_path(os.path.realpath(file))


def _is_atomic(statements: Sequence[Statement], index: int) -> bool:
    """flang gives the ops of an `atomic` construct the location of an earlier statement."""
    previous, before_previous = (statements[max(index - offset, 0)].acc_directive or "" for offset in (1, 2))
    return previous.startswith("atomic") or before_previous.startswith("atomiccapture")


def _make_jumps_conditional(statements: Sequence[Statement]) -> SourceEditor:
    editor = SourceEditor(statements)
    for index, statement in enumerate(statements):
        if _JUMP.match(statement.code) and not statement.construct_name and not is_assignment(statement.code):
            editor.replace(index, f"if (.true.) {statement.text}")
    for loop in editor.constructs.loops.values():
        if not loop.control:
            editor.replace(loop.start, f"{statements[loop.start].text} while (.true.)")
    return editor
