"""The source locations in the text of flang's IR."""

import os
import re
from collections import defaultdict

_FILE_LOCATION = re.compile(rb'loc\("((?:[^"\\]|\\.)+)":(\d+):\d+')
_LOCATION_ALIAS = re.compile(rb"^#loc\d* = .*\n", re.MULTILINE)
_LOCATION_USE = re.compile(rb' loc\((?:#loc\d*|unknown|"(?:[^"\\]|\\.)*":\d+:\d+)\)')
_ESCAPE = re.compile(rb"\\([0-9A-F]{2}|\\)")


def find_located_lines(hlfir: bytes) -> dict[str, set[int]]:
    """For each file that a location in `hlfir` names, the line numbers of those locations."""
    lines = defaultdict[bytes, set[int]](set)
    for escaped_path, line in _FILE_LOCATION.findall(hlfir):
        lines[escaped_path].add(int(line))
    return {unescape_path(escaped_path): numbers for escaped_path, numbers in lines.items()}


def strip_locations(hlfir: bytes) -> bytes:
    return _LOCATION_USE.sub(b"", _LOCATION_ALIAS.sub(b"", hlfir))


def unescape_path(escaped_path: bytes) -> str:
    """`escaped_path` is the content of an MLIR string literal."""
    return os.fsdecode(
        _ESCAPE.sub(lambda match: match[1] if match[1] == b"\\" else bytes.fromhex(match[1].decode()), escaped_path)
    )
