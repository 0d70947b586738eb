"""Extract source positions from MLIR locations."""

from collections.abc import Iterator
from typing import cast

from xdsl.dialects.builtin import ArrayAttr, CallSiteLoc, FileLineColLoc, FusedLoc, NameLoc
from xdsl.ir import Attribute

from accforge.common.messages import Position

__all__ = ["LineLocations", "Position", "get_source_lines", "get_source_position"]

# For each line of a text, the location of the op that it belongs to.
LineLocations = list[Attribute | None]

# Every op may name one huge fused location, and a line map must stay linear in the input.
_MAX_SOURCE_LINES = 32


def get_source_position(location: Attribute) -> Position | None:
    """The first file position inside a location, or None if it holds none."""
    if isinstance(location, FileLineColLoc):
        return Position(location.filename.data, location.line.data, location.column.data)
    return next(map(get_source_position, _iter_file_locations(location)), None)


def get_source_lines(location: Attribute) -> list[tuple[str, int]]:
    """The files and lines inside a location, each once, in order."""
    source_lines: dict[tuple[str, int], None] = {}
    for nested_location in _iter_file_locations(location):
        if nested_location.line.data > 0:
            source_lines[nested_location.filename.data, nested_location.line.data] = None
        if len(source_lines) == _MAX_SOURCE_LINES:
            break
    return list(source_lines)


def _iter_file_locations(location: Attribute) -> Iterator[FileLineColLoc]:
    # Through aliases, a short input can reference one location exponentially many times.
    visited_ids: set[int] = set()
    stack: list[Iterator[Attribute]] = [iter([location])]
    while stack:
        if (nested_location := next(stack[-1], None)) is None:
            stack.pop()
            continue
        if id(nested_location) in visited_ids:
            continue
        visited_ids.add(id(nested_location))
        match nested_location:
            case FileLineColLoc():
                yield nested_location
            case NameLoc():
                stack.append(iter([nested_location.location]))
            case CallSiteLoc():
                stack.append(iter([nested_location.callee, nested_location.caller]))
            case FusedLoc():
                stack.append(iter(cast(ArrayAttr[Attribute], nested_location.locations).data))
