"""The resource limits that all chunks of one input share."""

from collections.abc import Sequence
from dataclasses import replace

from accforge.common.messages import CompileError, Diagnostic, Position
from accforge.common.size_limits import SizeLimits, format_size
from accforge.passes.manager.base import PassReport
from accforge.passes.manager.splitting import InputChunk

# How many diagnostics, of what length, are kept once the limit is exceeded.
_MAX_RETAINED_DIAGNOSTICS = 100
_MAX_RETAINED_MESSAGE_LENGTH = 2000


class LimitExceededError(CompileError):
    """A limit on the whole input was exceeded, so no further chunk is processed."""

    def __init__(self, message: str, position: Position | None = None) -> None:
        super().__init__("limit", Diagnostic("error", message, position))


class ResourceBudget:
    def __init__(self, limits: SizeLimits) -> None:
        self._limits = limits
        self._diagnostic_count = 0
        self._diagnostic_bytes = 0
        self._output_bytes = 0
        self._counted_lengths: dict[int, int] = {}

    def check_step_limits(self, chunks: Sequence[InputChunk], pass_count: int, filename: str) -> None:
        if len(chunks) > (limit := self._limits.max_parts):
            marker_position = Position(filename, chunks[limit].first_line - 1, 1)
            raise LimitExceededError(
                f"the input has {len(chunks)} parts, which exceeds the limit of {limit}", marker_position
            )
        if pass_count * len(chunks) > (limit := self._limits.max_steps):
            message = f"{pass_count} passes on each of {len(chunks)} parts exceed the limit of {limit} steps"
            raise LimitExceededError(message, Position(filename, max(1, chunks[limit // pass_count].first_line - 1), 1))

    def count_output(self, text: str, position: Position) -> None:
        self._output_bytes += len(text)
        if self._output_bytes > self._limits.max_output:
            raise LimitExceededError(
                f"the output exceeds the size limit of {format_size(self._limits.max_output)}", position
            )

    def count_diagnostics(self, report: PassReport) -> None:
        """Count the diagnostics added to `report` since the last call.

        If a limit is exceeded, truncate `report` and raise.
        """
        for items in (report.remarks, report.diagnostics):
            for item in items[self._counted_lengths.get(id(items), 0) :]:
                self._diagnostic_count += 1 + len(item.notes)
                self._diagnostic_bytes += sum(len(diagnostic.message) for diagnostic in (item, *item.notes))
                if exceeded_limit := self._format_exceeded_limit():
                    report.remarks[:], report.diagnostics[:] = (
                        _truncate_diagnostics(report.remarks),
                        _truncate_diagnostics(report.diagnostics),
                    )
                    raise LimitExceededError(f"the diagnostics exceed the limit of {exceeded_limit}", item.position)
            self._counted_lengths[id(items)] = len(items)

    def _format_exceeded_limit(self) -> str | None:
        if self._diagnostic_count > self._limits.max_diagnostics:
            return str(self._limits.max_diagnostics)
        return format_size(self._limits.max_output) if self._diagnostic_bytes > self._limits.max_output else None


def _truncate_diagnostics(items: list[Diagnostic]) -> list[Diagnostic]:
    return [
        replace(item, message=item.message[:_MAX_RETAINED_MESSAGE_LENGTH], notes=())
        for item in items[:_MAX_RETAINED_DIAGNOSTICS]
    ]
