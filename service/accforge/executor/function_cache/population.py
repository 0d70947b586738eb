"""Split the result of a normal compilation into one fragment for each unit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from accforge.executor.entry_points import can_fit_examples, count_example_elements
from accforge.executor.function_cache.fragments import CachedRemark, Fragment, ModuleFrame, PrintedOp
from accforge.executor.function_cache.local_passes import RECIPE_PREFIX
from accforge.executor.function_cache.module_layout import ModuleLayout, OpText, UncacheableError, split_module
from accforge.executor.function_cache.units import ModuleSlice, SplitModule, Unit, find_symbol_references
from accforge.jobs.line_maps import Origin, TextId, unpack_line_maps
from accforge.jobs.models import Message
from accforge.jobs.result import JobResult

# Printed, these show that a slot was in a string, or that the text may have been split inside a nested module.
_UNCACHEABLE_OUTPUT_MARKERS = ("#loc", 'loc("', "module ")
# A position that no slot took, and what may follow the body of a function and so be missing from its stub.
_UNCACHEABLE_SOURCE_PATTERNS = (re.compile(r'"\s*(?://|:\s*(?:\d|//))'), re.compile(r"\}\s*(?:<\s*[{/]|//)"))
_SPLAT, _WIDE_INTEGER = re.compile(r"dense(?!<\[)"), re.compile(r"i\d{4}")


class _IrSnapshot:
    """One IR text of the job, split into its top-level ops."""

    def __init__(self, text: str, lines: list[int]) -> None:
        self.layout: ModuleLayout = split_module(text)
        self.ops = {op_text.name: op_text for op_text in self.layout.ops}
        self._lines = lines
        if self.layout.prefix or any(
            marker in text[len(self.layout.header) :] for marker in _UNCACHEABLE_OUTPUT_MARKERS
        ):
            raise UncacheableError("the printed IR has aliases, locations or nested modules")

    def get_op_text(self, name: str) -> str:
        return self.ops[name].text if name in self.ops else ""

    def get_op_lines(self, name: str) -> list[int]:
        return _slice_op_lines(self.ops[name], self._lines) if name in self.ops else []


def _slice_op_lines(op_text: OpText, lines: list[int]) -> list[int]:
    return lines[op_text.first_line - 1 : op_text.first_line - 1 + op_text.line_count]


class FragmentExtractor:
    """Splits the result of a job on `excerpt` into fragments. Raises UncacheableError."""

    def __init__(self, module: SplitModule, excerpt: ModuleSlice, filename: str, result: JobResult) -> None:
        if result.failure or result.parsed is None or result.line_maps is None:
            raise UncacheableError("the job failed")
        if not can_fit_examples(map(count_example_elements, result.entries)):
            raise UncacheableError("the example arguments may have exceeded their element limit")
        _check_source(module.frame.text)
        self.steps = result.steps
        self._excerpt, self._filename = excerpt, filename
        self._entries = {entry.name: entry for entry in result.entries}
        self._origins, maps = unpack_line_maps(result.read_blob(result.line_maps))
        self._source_lines = maps["source"]
        self._snapshots = _build_snapshots(result, result.parsed, maps)
        self._names = [unit.op_text.name for unit in excerpt.units]
        self._recipes = self._find_added_recipes()
        self._remarks = self._group_remarks_by_function(result.diagnostics)
        printed = self._snapshots[0].layout
        self.frame = ModuleFrame(printed.header, printed.footer + printed.suffix, self._origins[maps["parsed"][0]])

    def extract_fragments(self) -> dict[str, Fragment]:
        fragments, unclaimed = {}, dict.fromkeys(self._recipes)
        for unit in self._excerpt.units:
            if unit.op_text.name not in self._excerpt.stubs:
                used = self._find_used_recipes(unit.op_text.name)
                created = [name for name in used if name in unclaimed]
                for name in created:
                    del unclaimed[name]
                fragments[unit.op_text.name] = self._extract_fragment(unit, used, created)
        if unclaimed:
            raise UncacheableError("the pipeline added a recipe that has no uses")
        return fragments

    def _find_added_recipes(self) -> dict[str, int]:
        """Map each added recipe to its index in the module.

        Also checks the textual split against the parser's result.
        """
        parsed, last = self._snapshots[0], self._snapshots[-1]
        added = list(last.ops)[: max(0, len(last.ops) - len(self._names))]
        for snapshot in self._snapshots:
            names = [op_text.name for op_text in snapshot.layout.ops]
            if names != self._names and (snapshot is parsed or names != added + self._names):
                raise UncacheableError("the parsed top-level ops differ from the textual split")
            if snapshot.layout.header != parsed.layout.header:
                raise UncacheableError("the module's attributes changed")
        for name in added:
            stem, _, suffix = name.rpartition("_")
            if not name.startswith(RECIPE_PREFIX) or (suffix.isdigit() and stem in last.ops):
                raise UncacheableError(f"the name of the new symbol '{name}' depends on the other symbols")
        return {name: index for index, name in enumerate(added)}

    def _find_used_recipes(self, name: str) -> list[str]:
        """As of the step that added them; a later one may remove a use."""
        snapshot = next((snapshot for snapshot in self._snapshots if len(snapshot.ops) > len(self._names)), None)
        used = (
            []
            if snapshot is None
            else [item for item in find_symbol_references(snapshot.get_op_text(name)) if item in self._recipes]
        )
        return sorted(used, key=self._recipes.__getitem__)

    def _group_remarks_by_function(self, messages: Iterable[Message]) -> dict[str, list[tuple[int, Message]]]:
        steps: dict[str | None, int | None] = {}
        for index, step in enumerate(self.steps):
            steps[step.pass_name] = None if step.pass_name in steps else index
        ranks = {name: rank for rank, name in enumerate(self._names)}
        remarks, latest = defaultdict(list), (0, 0)
        for message in messages:
            number, name = steps.get(message.pass_name), message.function
            if number is None or message.category is None or name is None or (number, ranks.get(name, -1)) < latest:
                raise UncacheableError("a diagnostic is not a remark of one step on one function")
            latest = number, ranks.get(name, -1)
            remarks[name].append((number, message))
        return remarks

    def _extract_fragment(self, unit: Unit, used: Sequence[str], created: Sequence[str]) -> Fragment:
        name, text = unit.op_text.name, unit.stripped.text
        _check_source(text)
        source_lines = _slice_op_lines(unit.op_text, self._source_lines)
        snapshot_lines = {
            item: [snapshot.get_op_lines(item) for snapshot in self._snapshots] for item in (name, *created)
        }
        distinct = dict.fromkeys(chain(source_lines, *chain(*snapshot_lines.values())))
        origin_indices = {origin: index for index, origin in enumerate(unit.get_origins(self._filename))}
        try:
            origins = {number: tuple(map(origin_indices.__getitem__, self._origins[number])) for number in distinct}
            remarks = [
                _build_cached_remark(unit, origin_indices, step, message)
                for step, message in self._remarks.get(name, ())
            ]
        except KeyError:
            raise UncacheableError(f"'{name}' has a location outside its own op") from None
        sets = {
            item: index
            for index, item in enumerate(
                sorted({origin_set for origin_set in origins.values() if len(origin_set) != 1})
            )
        }
        numbers = {number: len(sets) + item[0] if len(item) == 1 else sets[item] for number, item in origins.items()}
        printed_ops = {
            item: PrintedOp(self._get_op_texts(item), [list(map(numbers.__getitem__, lines)) for lines in snapshots])
            for item, snapshots in snapshot_lines.items()
        }
        entry = self._entries.get(name)
        return Fragment(
            printed_op=printed_ops.pop(name),
            source_lines=list(map(numbers.__getitem__, source_lines)),
            origin_sets=list(sets),
            origin_count=1
            + max(chain(*origins.values(), (remark.origin_index or 0 for remark in remarks)), default=-1),
            remarks=remarks,
            entry=entry,
            example_elements=0 if entry is None else count_example_elements(entry),
            unchanged_by_step=[not step.changed for step in self.steps],
            used_recipes={item: self._get_op_texts(item) for item in used},
            created_recipes=printed_ops,
            has_expansion=bool(_SPLAT.search(text) or _WIDE_INTEGER.search(text)),
        )

    def _get_op_texts(self, name: str) -> list[str]:
        """Equal texts are one object, which is then stored once."""
        texts: dict[str, str] = {}
        return [texts.setdefault(text := snapshot.get_op_text(name), text) for snapshot in self._snapshots]


def _build_snapshots(result: JobResult, parsed: str, maps: dict[TextId, list[int]]) -> list[_IrSnapshot]:
    snapshots = [_IrSnapshot(result.read_blob(parsed).decode(), maps["parsed"])]
    for index, (step, digest) in enumerate(zip(result.steps, result.step_ir, strict=True)):
        snapshots.append(_IrSnapshot(result.read_blob(digest).decode(), maps[index]) if step.changed else snapshots[-1])
    return snapshots


def _check_source(text: str) -> None:
    if any(pattern.search(text) for pattern in _UNCACHEABLE_SOURCE_PATTERNS):
        raise UncacheableError("an op uses syntax that the function cache does not support")


def _build_cached_remark(unit: Unit, origin_indices: dict[Origin, int], step: int, message: Message) -> CachedRemark:
    if message.file is None or message.line is None:
        return CachedRemark(step, None, message)
    origin = origin_indices[message.file, message.line]
    if unit.stripped.slots and origin >= len(unit.stripped.origins):
        raise UncacheableError("the column of a remark may depend on the width of a location")
    return CachedRemark(step, origin, message)
