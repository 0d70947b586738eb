"""Record a job's IR after each step, with its line map. Another version could not regenerate them."""

from collections.abc import Callable, Sequence

from xdsl.ir import Attribute

from accforge.common.size_limits import SizeLimits, format_size
from accforge.ir.locations import LineLocations, get_source_lines
from accforge.ir.printer import PrintResult
from accforge.jobs.line_maps import Origin, TextId, pack_line_maps
from accforge.jobs.models import Step
from accforge.jobs.result import JobResult
from accforge.passes.driver import ChunkResult
from accforge.passes.manager.resource_budget import LimitExceededError
from accforge.passes.manager.runner import StepResult
from accforge.passes.manager.splitting import join_outputs

_NO_ORIGINS = 0


class Recorder:
    """An observer of `transform`."""

    def __init__(self, result: JobResult, on_step: Callable[[Step], None] | None, sizes: SizeLimits) -> None:
        # The chunks that reached the pipeline.
        self.chunks: list[ChunkResult] = []
        self._result = result
        self._on_step = on_step
        self._max_stored = sizes.max_stored
        self._stored_bytes = 0
        self._origins = _OriginTable()
        self._source_lines: list[int] = []
        self._maps: dict[TextId, list[int]] = {"source": self._source_lines}
        self._parsed: dict[int, PrintResult] = {}
        # The digest and the map of the IR as it stands.
        self._latest: tuple[str, list[int]] | None = None

    def on_parsed(self, chunk: ChunkResult, lines: LineLocations) -> None:
        self._source_lines += [_NO_ORIGINS] * (chunk.first_line - 1 - len(self._source_lines))
        self._source_lines += self._origins.intern_lines(lines)

    def on_verified(self, chunk: ChunkResult, printed: PrintResult) -> None:
        self._charge_stored_size(printed, "the input")
        self.chunks.append(chunk)
        self._parsed[chunk.index] = printed
        self._latest = None

    def on_step_finished(self, chunk: ChunkResult, finished: StepResult, print_ir: Callable[[], PrintResult]) -> None:
        if finished.changed or self._latest is None:
            printed = print_ir() if finished.changed else self._parsed[chunk.index]
            if finished.changed:
                self._charge_stored_size(printed, f"the IR after '{finished.pass_name}'")
            self._latest = self._result.add_blob(printed.text), self._origins.intern_lines(printed.get_line_locations())
        digest, self._maps[len(self._result.steps)] = self._latest
        seconds = round(finished.seconds, 6)
        step = Step(pass_name=finished.pass_name, changed=finished.changed, seconds=seconds, part=chunk.index)
        self._result.step_ir.append(digest)
        self._result.steps.append(step)
        if self._on_step is not None:
            self._on_step(step)

    def finish(self, chunks: Sequence[ChunkResult]) -> None:
        """`chunks` is empty after an internal error, which leaves no output."""
        count = max(len(chunks), max(self._parsed, default=-1) + 1)
        self._result.parsed = self._store_joined("parsed", [self._parsed.get(index) for index in range(count)])
        self._result.output = self._store_joined("output", [chunk.printed for chunk in chunks])
        self._result.line_maps = self._result.add_blob(pack_line_maps(self._origins.table, self._maps))

    def _charge_stored_size(self, printed: PrintResult, description: str) -> None:
        self._stored_bytes += len(printed.text)
        if self._stored_bytes > self._max_stored:
            raise LimitExceededError(
                f"with {description}, the job's steps are over their limit of {format_size(self._max_stored)}"
            )

    def _store_joined(self, name: TextId, chunks: Sequence[PrintResult | None]) -> str | None:
        if not any(chunks):
            return None
        lines = self._maps[name] = []
        for printed in chunks:
            line_origins = [] if printed is None else self._origins.intern_lines(printed.get_line_locations())
            length = 0 if printed is None else printed.text.count("\n")
            # The rest of the part's lines, and the marker after it.
            lines += line_origins + [_NO_ORIGINS] * (length - len(line_origins) + 1)
        return self._result.add_blob(join_outputs("" if printed is None else printed.text for printed in chunks))


class _OriginTable:
    """Numbers the distinct sets of origins."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[Origin, ...], int] = {(): _NO_ORIGINS}
        # By identity, which is far quicker than hashing a location. Holding each one keeps its id its own.
        self._indices_by_id = {id(None): _NO_ORIGINS}
        self._retained_locations: list[Attribute] = []

    @property
    def table(self) -> list[tuple[Origin, ...]]:
        return list(self._numbers)

    def intern_lines(self, lines: LineLocations) -> list[int]:
        indices_by_id = self._indices_by_id
        keys = list(map(id, lines))
        if not all(map(indices_by_id.__contains__, keys)):
            for key, location in zip(keys, lines, strict=True):
                if location is not None and key not in indices_by_id:
                    self._retained_locations.append(location)
                    indices_by_id[key] = self._numbers.setdefault(tuple(get_source_lines(location)), len(self._numbers))
        return list(map(indices_by_id.__getitem__, keys))
