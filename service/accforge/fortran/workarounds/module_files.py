"""flang 22 drops the `declare` directive of a variable that comes from a module file, so it is read from there."""

import re
from functools import cache
from pathlib import Path

from accforge.fortran.locations import unescape_path

_GLOBAL = re.compile(r"^  fir\.global (?:common )?@([\w.$]+)\b.* loc\((#loc\d*)\)$", re.MULTILINE)
_MODULE_LOCATION = re.compile(r'^(#loc\d*) = loc\("(.+\.mod)":(\d+):\d+\)$', re.MULTILINE)
_DECLARE = re.compile(r"!\$acc declare (\w+)\((?:\w+: )?([\w$]+)\)")
_COMMON = re.compile(r"common/[\w$]*/([\w$]+)")


def find_module_declare_clauses(hlfir: str) -> dict[str, str]:
    """Map each such global in `hlfir`, which must have locations, to the name of its `declare` clause."""
    locations = {alias: (path, int(line)) for alias, path, line in _MODULE_LOCATION.findall(hlfir)}
    read_lines = cache(_read_lines)
    clauses = {}
    for symbol, alias in _GLOBAL.findall(hlfir):
        if alias in locations and (
            clause := _find_declare_clause(read_lines(locations[alias][0]), locations[alias][1])
        ):
            clauses[symbol] = clause
    return clauses


def _read_lines(escaped_path: str) -> list[str]:
    return Path(unescape_path(escaped_path.encode())).read_text(errors="replace").split("\n")


def _find_declare_clause(lines: list[str], line: int) -> str | None:
    """The directive follows its variable's line. That of a common block follows the line of each member."""
    declaration, next_line = [*lines[line - 1 : line + 1], "", ""][:2]
    if block := _COMMON.match(declaration):
        return next((match[1] for match in map(_DECLARE.match, lines[:line]) if match and match[2] == block[1]), None)
    return directive[1] if (directive := _DECLARE.match(next_line)) else None
