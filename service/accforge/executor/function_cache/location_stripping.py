"""Strip the locations from a text, so that it is invariant under renumbering of its lines and aliases.

An origin is a file and a line. The supported passes copy and fuse locations but never read them, so a result is valid
for any other origins with the same equalities.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from accforge.executor.function_cache.module_layout import ModuleLayout, UncacheableError
from accforge.jobs.line_maps import Origin

LOCATION_SLOT = "\0"

_FILE = r'[^"\\\0-\x1f]*'
_POSITION = re.compile(rf'\("({_FILE})":([0-9]{{1,9}}):([0-9]{{1,9}})\)')
# A slot holds the number of an alias, or a position in brackets. One literal start keeps the search fast.
_SLOTS = re.compile(rf'loc((?<=#loc)\d*+(?![\w$.-])|\("{_FILE}":\d{{1,9}}:\d{{1,9}}\))', re.ASCII)
_DEFINITION = re.compile(r"#loc([0-9]*) = loc(\(.*\))")
_BLANK_OR_COMMENT = re.compile(r" *(?://[^\r]*)?")
_ALIAS = re.compile(r"#loc([0-9]*)")
_COMPOUND = re.compile(
    r"""\( (?: unknown | "[^"\\\#\0-\x1f]*" (?:\(\#loc[0-9]*\))? | callsite\(\#loc[0-9]*\ at\ \#loc[0-9]*\)
             | fused (?:<\#fir<loc_kind_array\[\ base(?:,\ +inclusion)*\]>>)? \[\#loc[0-9]*(?:,\ \#loc[0-9]*)*\]
           ) \)""",
    re.VERBOSE,
)
# An alias that no parser sees must be too small to break a limit.
MAX_DEPTH = 8
_MAX_SIZE = 1 << 16


class _Location(NamedTuple):
    # The location without its origins.
    shape: str
    origins: tuple[Origin, ...]
    size: int
    child_aliases: Sequence[str] = ()
    depth: int = 0


class StrippedText(NamedTuple):
    """A text without its locations."""

    text: str
    slots: list[str]
    # The structure of the locations, and which of them share an origin.
    pattern: str
    origins: list[Origin]


class LocationTable:
    """The locations of one module. Raises UncacheableError unless every line outside the module is certain to parse."""

    def __init__(self, layout: ModuleLayout, filename: str) -> None:
        self._filename = filename
        self._locations: dict[str, _Location] = {}
        self._use_count = 0
        self._prefix_definitions = {
            name: line for line in layout.prefix.split("\n") if (name := self._parse_definition(line, "^")) is not None
        }
        self._suffix_definitions = {
            name: line for line in layout.suffix.split("\n") if (name := self._parse_definition(line, "v")) is not None
        }

    @property
    def max_expansion(self) -> int:
        """An upper bound on what the aliases in the texts seen so far add to the parser's expansion count."""
        return (self._use_count + len(self._locations)) * max(
            (location.size for location in self._locations.values()), default=0
        )

    def strip_locations(self, text: str, initial_origins: Iterable[Origin] = ()) -> StrippedText:
        parts = _SLOTS.split(text)
        slots = parts[1::2]
        self._use_count += len(slots)
        order = {slot: index for index, slot in enumerate(dict.fromkeys(slots))}
        origins = {origin: index for index, origin in enumerate(initial_origins)}
        shapes = [
            (location.shape, [origins.setdefault(origin, len(origins)) for origin in location.origins])
            for location in map(self._resolve_slot, order)
        ]
        pattern = repr((shapes, list(map(order.__getitem__, slots))))
        return StrippedText(LOCATION_SLOT.join(parts[::2]), list(order), pattern, list(origins))

    def get_definitions(self, slots: Iterable[str]) -> tuple[list[str], list[str]]:
        """The lines that these slots need above the module, and those below it."""
        needed, pending = set(), list(slots)
        while pending:
            if (slot := pending.pop()) not in needed:
                needed.add(slot)
                pending += self._locations[slot].child_aliases
        above, below = (
            [line for name, line in side.items() if name in needed]
            for side in (self._prefix_definitions, self._suffix_definitions)
        )
        return above, below

    def _parse_definition(self, line: str, side: str) -> str | None:
        if (match := _DEFINITION.fullmatch(line)) is None:
            if _BLANK_OR_COMMENT.fullmatch(line):
                return None
            raise UncacheableError("a line outside the module is not a location alias")
        name, body = match.groups()
        if name in self._locations:
            raise UncacheableError(f"alias #loc{name} is defined twice")
        self._locations[name] = self._parse_position(body, side) or self._parse_compound(body, side)
        return name

    def _resolve_slot(self, slot: str) -> _Location:
        if slot not in self._locations:
            if (position := self._parse_position(slot, "")) is None:
                raise UncacheableError(f"alias #loc{slot} is not defined")
            self._locations[slot] = position
        return self._locations[slot]

    def _parse_position(self, body: str, side: str) -> _Location | None:
        if (match := _POSITION.fullmatch(body)) is None:
            return None
        file, line = match[1], int(match[2])
        if file == self._filename:
            raise UncacheableError("a location points into the input itself")
        # Line maps leave out line 0.
        return _Location(f"{side}{match[3]}{'' if line else '!'}", ((file, line),), len(body) + 3)

    def _parse_compound(self, body: str, side: str) -> _Location:
        if not _COMPOUND.fullmatch(body):
            raise UncacheableError("a location uses syntax that the function cache does not support")
        names = _ALIAS.findall(body)
        parts = list(map(self._resolve_slot, names))
        size = len(body) + 3 + sum(part.size for part in parts)
        depth = 1 + max((part.depth for part in parts), default=0)
        if size > _MAX_SIZE or depth > MAX_DEPTH:
            raise UncacheableError(f"a location of size {size} and depth {depth} is too large to cache")
        shape = f"{side}{_ALIAS.sub('#', body)}({' '.join(part.shape for part in parts)})"
        return _Location(shape, tuple(origin for part in parts for origin in part.origins), size, names, depth)
