"""A module as units: its top-level ops, each with a key that holds all that its result depends on."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import repeat

from accforge.executor.function_cache.local_passes import RECIPE_PREFIX
from accforge.executor.function_cache.location_stripping import LOCATION_SLOT, LocationTable, StrippedText
from accforge.executor.function_cache.module_layout import OpText, UncacheableError, split_module
from accforge.jobs.line_maps import Origin

# It consumes only the `@`, so that one in a string cannot hide a real reference.
_REFERENCE = re.compile(r'@(?=([\w$.]+)|"([^"\n]*)")', re.ASCII)
_FUNCTION_HEAD = re.compile(r"  func\.func [^\n/]* \{(?=\n)")
# Generic, so that it fails to parse unless the head has opened a body.
_STUB_BODY = ' "fir.unreachable"() : () -> () }\n'
# Following references may take one step for this many bytes of input, which keeps the time linear.
_BYTES_PER_STEP = 8


@dataclass(frozen=True)
class Unit:
    op_text: OpText
    stripped: StrippedText
    references: frozenset[str]
    # What other units may know of it: the head of a function with an empty body, or all of any other op.
    stub: str | None
    outer_references: frozenset[str]
    outer_digest: bytes

    @property
    def head_slots(self) -> list[str]:
        return self.stripped.slots[: self.stripped.text.partition("\n")[0].count(LOCATION_SLOT)]

    def get_origins(self, filename: str, count: int | None = None) -> list[Origin]:
        """The origins of its locations, then its own lines, for ops without a location.

        `count` is how many are needed.
        """
        line_count = self.op_text.line_count if count is None else count - len(self.stripped.origins)
        return [
            *self.stripped.origins,
            *zip(repeat(filename), range(self.op_text.first_line, self.op_text.first_line + line_count)),
        ]


@dataclass(frozen=True)
class ModuleSlice:
    """A module with some complete units and the symbols that they reference."""

    source: str
    # In order, each where it stands in `source`.
    units: list[Unit]
    stubs: frozenset[str] = frozenset()


def find_symbol_references(text: str) -> frozenset[str]:
    names = frozenset(bare or quoted for bare, quoted in _REFERENCE.findall(text))
    if any("\\" in name for name in names):
        raise UncacheableError("a symbol's name contains an escape sequence")
    return names


class SplitModule:
    """Raises DoubtError."""

    def __init__(self, source: str, filename: str, *, adds_recipes: bool) -> None:
        if LOCATION_SLOT in source:
            raise UncacheableError("the input contains a NUL character")
        self.layout = split_module(source)
        self.locations = LocationTable(self.layout, filename)
        self.frame = self.locations.strip_locations(self.layout.header + self.layout.footer)
        self.units = {op_text.name: self._build_unit(op_text) for op_text in self.layout.ops}
        if len(self.units) != len(self.layout.ops):
            raise UncacheableError("a symbol is defined twice")
        self.full_slice = ModuleSlice(source, list(self.units.values()))
        self._remaining_steps = len(source) // _BYTES_PER_STEP
        self._common_symbols = self._find_reachable_symbols(
            [*find_symbol_references(self.frame.text), *(self._find_referenced_recipes() if adds_recipes else ())]
        )

    def compute_keys(self, context: str) -> dict[str, bytes]:
        """By name. `context` stands for the rest of the job."""
        start = sha256(
            repr((context, self.frame.text, self.frame.pattern, self._get_digests(self._common_symbols))).encode()
        )
        keys = {}
        for name, unit in self.units.items():
            key = start.copy()
            key.update(
                repr((unit.stripped.pattern, self._get_digests(self._find_reachable_symbols(unit.references)))).encode()
            )
            key.update(unit.stripped.text.encode())
            keys[name] = key.digest()
        return keys

    def build_slice(self, names: Iterable[str]) -> ModuleSlice:
        """The header stays on its line, since that may be the module's location."""
        selected = set(names)
        needed = (
            self._common_symbols
            | self._find_reachable_symbols(
                name for selected_name in selected for name in self.units[selected_name].references
            )
            | selected
        )
        units = [unit for name, unit in self.units.items() if name in needed]
        stubs = {unit.op_text.name: unit.stub for unit in units if unit.stub and unit.op_text.name not in selected}
        slots = [
            slot for unit in units for slot in (unit.head_slots if unit.op_text.name in stubs else unit.stripped.slots)
        ]
        above, below = self.locations.get_definitions([*self.frame.slots, *slots])
        above += [""] * (self.layout.header_line - 1 - len(above))
        texts = [*(f"{line}\n" for line in above), self.layout.header]
        line = self.layout.header_line + self.layout.header.count("\n")
        for index, unit in enumerate(units):
            texts.append(stubs.get(unit.op_text.name, unit.op_text.text))
            units[index] = replace(unit, op_text=replace(unit.op_text, first_line=line))
            line += texts[-1].count("\n")
        return ModuleSlice("".join([*texts, self.layout.footer, "\n".join(below)]), units, frozenset(stubs))

    def _build_unit(self, op_text: OpText) -> Unit:
        # A remark on an op without a position falls back on the module's, so its origins count too.
        stripped = self.locations.strip_locations(op_text.text, self.frame.origins)
        references = find_symbol_references(stripped.text)
        if (head := _FUNCTION_HEAD.match(stripped.text)) is None:
            return Unit(op_text, stripped, references, None, references, sha256(stripped.text.encode()).digest())
        stub = op_text.text.partition("\n")[0] + _STUB_BODY
        return Unit(
            op_text, stripped, references, stub, find_symbol_references(head[0]), sha256(head[0].encode()).digest()
        )

    def _find_referenced_recipes(self) -> Sequence[str]:
        """Any unit may come to use one of these."""
        recipe_names = {
            name for unit in self.units.values() for name in unit.references if name.startswith(RECIPE_PREFIX)
        }
        if not recipe_names <= self.units.keys():
            raise UncacheableError("the input names a recipe that the pipeline might add")
        return list(recipe_names)

    def _find_reachable_symbols(self, names: Iterable[str]) -> set[str]:
        """The transitive closure of `names` under references, including undefined symbols."""
        reached, pending = set(), list(names)
        while pending:
            self._remaining_steps -= 1
            if (name := pending.pop()) not in reached:
                reached.add(name)
                pending += self.units[name].outer_references if name in self.units else ()
        if self._remaining_steps < 0:
            raise UncacheableError("the symbol reference graph exceeds the traversal budget")
        return reached

    def _get_digests(self, names: Iterable[str]) -> list[tuple[str, bytes | None]]:
        return [(name, self.units[name].outer_digest if name in self.units else None) for name in sorted(names)]
