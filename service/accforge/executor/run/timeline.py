"""A run's copies and launches, in the order in which they started."""

from collections.abc import Mapping

from accforge.device.execution.results import Copy, Execution, Launch
from accforge.jobs.models import TimelineEvent

_MAX_EVENTS = 10_000


def build_timeline(execution: Execution, kernel_names: Mapping[str, str]) -> tuple[list[TimelineEvent], bool]:
    """The events, and whether later ones are left out. `kernel_names` goes from a symbol to the name in the IR."""
    events: list[Copy | Launch] = [*execution.copies, *execution.launches]
    events.sort(key=lambda event: event.start)
    return [_describe_event(event, kernel_names) for event in events[:_MAX_EVENTS]], len(events) > _MAX_EVENTS


def _describe_event(event: Copy | Launch, kernel_names: Mapping[str, str]) -> TimelineEvent:
    fields: dict[str, object] = {"start": event.start, "seconds": event.seconds}
    if isinstance(event, Copy):
        fields |= {"kind": event.direction, "name": event.name or "", "bytes": event.bytes}
    else:
        fields |= {"kind": "launch", "name": kernel_names[event.kernel], "grid": event.grid, "block": event.block}
    if event.position is not None:
        fields |= {"file": event.position.file, "line": event.position.line}
    return TimelineEvent.model_validate(fields)
