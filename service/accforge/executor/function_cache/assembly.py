"""Assemble a job's result from the fragments of its units."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from accforge.common.size_limits import SizeLimits
from accforge.executor.entry_points import can_fit_examples
from accforge.executor.function_cache.fragments import Fragment, ModuleFrame, PrintedOp
from accforge.executor.function_cache.module_layout import UncacheableError
from accforge.executor.function_cache.units import SplitModule, Unit
from accforge.jobs.line_maps import Origin, TextId, pack_line_maps
from accforge.jobs.models import Message, Step
from accforge.jobs.result import JobResult

_NO_ORIGINS, _MODULE_ORIGINS = 0, 1


class _RelocatedFragment(NamedTuple):
    """A fragment, relocated to the current position of its unit."""

    fragment: Fragment
    origins: list[Origin]
    # Added to the fragment's origin indices to get the job's.
    offset: int


def iter_first_recipe_uses(fragments: Sequence[Fragment]) -> Iterator[set[str]]:
    """For each fragment, the added recipes that no earlier one uses."""
    seen: dict[str, list[str]] = {}
    for fragment in fragments:
        yield fragment.used_recipes.keys() - seen.keys()
        if any(seen.setdefault(name, texts) != texts for name, texts in fragment.used_recipes.items()):
            raise UncacheableError("two functions use different recipes with the same name")


class ResultAssembler:
    """Raises UncacheableError, also if the job may exceed a limit: a full compilation then reports the error."""

    def __init__(
        self, module: SplitModule, fragments: Mapping[str, Fragment], frame: ModuleFrame, filename: str
    ) -> None:
        self._layout, self._frame = module.layout, frame
        self._origins: list[tuple[Origin, ...]] = [(), frame.origins]
        self._fragments = [fragments[name] for name in module.units]
        self._relocated = [
            self._relocate_fragment(fragments[name], unit, filename) for name, unit in module.units.items()
        ]
        self._ops = self._collect_recipes() + [(item.fragment.printed_op, item.offset) for item in self._relocated]

    def build_result(self, steps: Sequence[Step], sizes: SizeLimits) -> JobResult:
        """`steps` give the names and the times."""
        result = JobResult(diagnostics=self._collect_remarks(sizes))
        result.entries = [fragment.entry for fragment in self._fragments if fragment.entry is not None]
        if not can_fit_examples(fragment.example_elements for fragment in self._fragments):
            raise UncacheableError("the example arguments may exceed their element limit")
        text, lines = self._join_text(0), self._build_line_map(0)
        result.parsed = result.output = result.add_blob(text)
        maps: dict[TextId, list[int]] = {"source": self._build_source_line_map(), "parsed": lines}
        lengths = [len(text)]
        for index, step in enumerate(steps):
            if changed := self._is_changed_by(index):
                text, lines = self._join_text(index + 1), self._build_line_map(index + 1)
                result.output = result.add_blob(text)
                lengths.append(len(text))
            result.steps.append(step.model_copy(update={"changed": changed}))
            result.step_ir.append(result.output)
            maps[index] = lines
        if max(lengths) > sizes.max_output or sum(lengths) > sizes.max_stored:
            raise UncacheableError("the IR exceeds max_output or max_stored")
        result.line_maps = result.add_blob(pack_line_maps(self._origins, {**maps, "output": lines}))
        return result

    def _relocate_fragment(self, fragment: Fragment, unit: Unit, filename: str) -> _RelocatedFragment:
        unit_origins, offset = unit.get_origins(filename, fragment.origin_count), len(self._origins)
        self._origins += (tuple(map(unit_origins.__getitem__, item)) for item in fragment.origin_sets)
        self._origins += zip(unit_origins)
        return _RelocatedFragment(fragment, unit_origins, offset)

    def _collect_recipes(self) -> list[tuple[PrintedOp, int]]:
        """Each recipe is created by its first user, and inserted at the start of the module."""
        recipes = []
        for (fragment, _, offset), first_used in zip(
            self._relocated, iter_first_recipe_uses(self._fragments), strict=True
        ):
            if not first_used <= fragment.created_recipes.keys():
                raise UncacheableError(f"the locations of the recipes {sorted(first_used)} are not cached")
            recipes += [
                (recipe, offset) for name, recipe in reversed(fragment.created_recipes.items()) if name in first_used
            ]
        return recipes[::-1]

    def _is_changed_by(self, step: int) -> bool:
        if any(printed_op.texts[step] != printed_op.texts[step + 1] for printed_op, _ in self._ops):
            return True
        if all(fragment.unchanged_by_step[step] for fragment in self._fragments):
            return False
        raise UncacheableError(f"step {step} may have changed IR that is not printed")

    def _join_text(self, stage: int) -> str:
        return "".join(
            [self._frame.header, *(printed_op.texts[stage] for printed_op, _ in self._ops), self._frame.footer]
        )

    def _build_line_map(self, stage: int) -> list[int]:
        lines = [_MODULE_ORIGINS]
        for printed_op, offset in self._ops:
            lines += map(offset.__add__, printed_op.lines[stage])
        return [*lines, _MODULE_ORIGINS]

    def _build_source_line_map(self) -> list[int]:
        lines = [_NO_ORIGINS] * (self._layout.header_line - 1) + [_MODULE_ORIGINS]
        lines += [_NO_ORIGINS] * (self._layout.header.count("\n") - 1)
        for fragment, _, offset in self._relocated:
            lines += map(offset.__add__, fragment.source_lines)
        return [*lines, _MODULE_ORIGINS]

    def _collect_remarks(self, sizes: SizeLimits) -> list[Message]:
        remarks = [(remark, item.origins) for item in self._relocated for remark in item.fragment.remarks]
        remarks.sort(key=lambda pair: pair[0].step)
        length = sum(len(remark.message.message) for remark, _ in remarks)
        if len(remarks) > sizes.max_diagnostics or length > sizes.max_output:
            raise UncacheableError("the remarks exceed max_diagnostics or max_output")
        for remark, unit_origins in remarks:
            if remark.origin_index is not None:
                remark.message.file, remark.message.line = unit_origins[remark.origin_index]
        return [remark.message for remark, _ in remarks]
