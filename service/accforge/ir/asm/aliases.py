"""The `#loc` and `#map` aliases of printed text.

Their numbers depend on all the aliases in the file, so the text holds markers until it is complete.
"""

import re
from collections import Counter
from dataclasses import dataclass

_MARKER = re.compile("\0([0-9]+)\0")


@dataclass
class _Alias:
    prefix: str
    body: str
    depth: int
    first_use: int
    is_defined_at_top: bool = False


class AliasTable:
    def __init__(self) -> None:
        self._aliases: list[_Alias] = []
        self._indices: dict[str, int] = {}

    def get_marker(self, prefix: str, body: str, first_use: int) -> str:
        """Return the marker for the alias of `body`, which may itself contain markers."""
        if body not in self._indices:
            self._indices[body] = len(self._aliases)
            depth = max((alias.depth + 1 for alias in self._find_used_aliases(body)), default=0) if "\0" in body else 0
            self._aliases.append(_Alias(prefix, body, depth, first_use))
        return f"\0{self._indices[body]}\0"

    def _find_used_aliases(self, text: str) -> list[_Alias]:
        return [self._aliases[int(index)] for index in _MARKER.findall(text)]

    def get_body(self, marker: str) -> str:
        return self._find_used_aliases(marker)[0].body

    def define_at_top(self, text: str) -> None:
        """Only the location of an op may use an alias that is defined at the end of the file."""
        for alias in self._find_used_aliases(text):
            if not alias.is_defined_at_top:
                alias.is_defined_at_top = True
                self.define_at_top(alias.body)

    def count_top_lines(self) -> int:
        return sum(alias.body.count("\n") + 1 for alias in self._aliases if alias.is_defined_at_top)

    def resolve_markers(self, text: str) -> str:
        """Replace the markers in `text` with alias names, and add the definitions before and after it."""
        if not self._aliases:
            return text
        names: dict[str, str] = {}
        counts: Counter[str] = Counter()
        top: list[str] = []
        bottom: list[str] = []
        for alias in sorted(self._aliases, key=lambda entry: (entry.depth, entry.prefix, entry.first_use)):
            name = names[str(self._indices[alias.body])] = f"#{alias.prefix}{counts[alias.prefix] or ''}"
            counts[alias.prefix] += 1
            (top if alias.is_defined_at_top else bottom).append(f"{name} = {alias.body}\n")
        fragments = _MARKER.split("".join([*top, text, *bottom]))
        fragments[1::2] = map(names.__getitem__, fragments[1::2])
        return "".join(fragments)
