"""Parse the report of a run's process. The process ran untrusted code, so the report is untrusted too."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from accforge.device.build.toolchain import is_user_file, resolve_source_positions
from accforge.device.execution.records import as_text, decode_records, parse_site
from accforge.device.execution.results import Copy, Launch
from accforge.ir.diagnostics import FailureKind
from accforge.ir.locations import Position

_FAILURE_KINDS: dict[bytes, FailureKind] = {b"limit": "limit", b"unsupported": "unsupported", b"internal": "internal"}
_MAX_MESSAGE_BYTES = 4096
_MAX_FRAMES = 64
_NANOSECONDS_PER_SECOND = 1e9


@dataclass
class ProcessReport:
    outputs: list[bytes] = field(default_factory=list)
    launches: list[Launch] = field(default_factory=list)
    copies: list[Copy] = field(default_factory=list)
    is_log_complete: bool = True
    is_finished: bool = False
    failure: tuple[FailureKind, str] | None = None
    site: Position | None = None
    frames: list[tuple[Path, int]] = field(default_factory=list)

    def find_failure_position(self, images: Collection[Path]) -> Position | None:
        """Return the failure's own position, or else the innermost stack frame in the user's source."""
        if self.site and is_user_file(self.site.file):
            return self.site
        image_frames = [frame for frame in self.frames[:_MAX_FRAMES] if frame[0] in images]
        for image, frames in groupby(image_frames, key=lambda frame: frame[0]):
            if positions := resolve_source_positions(image, [offset for _, offset in frames]):
                return positions[0]
        return None


def read_report(data: bytes) -> ProcessReport:
    report = ProcessReport()
    try:
        for record in decode_records(data):
            _apply_record(report, record)
    except ValueError:
        report.failure = report.failure or ("runtime", "the program corrupted its report: a record is malformed")
    return report


def _apply_record(report: ProcessReport, record: list[bytes]) -> None:
    match record:
        case [b"output", data]:
            report.outputs.append(data)
        case [b"launch", kernel, grid, block, start, seconds, site]:
            times, position = (
                (_parse_time(start) / _NANOSECONDS_PER_SECOND, _parse_time(seconds)),
                parse_site(as_text(site)),
            )
            report.launches.append(Launch(as_text(kernel), _parse_dim3(grid), _parse_dim3(block), *times, position))
        case [b"copy", direction, size, label, start, duration, site]:
            name = as_text(label[1:-1]) if label.startswith(b"'") else None
            is_to_host = direction == b"to_host"
            times, position = (
                (_parse_time(start) / _NANOSECONDS_PER_SECOND, _parse_time(duration) / _NANOSECONDS_PER_SECOND),
                parse_site(as_text(site)),
            )
            report.copies.append(Copy("to_host" if is_to_host else "to_device", int(size), name, *times, position))
        case [b"log_full"]:
            report.is_log_complete = False
        case [b"finished"]:
            report.is_finished = True
        case [b"failure", kind, message, site]:
            if report.failure is None:
                report.failure = (_FAILURE_KINDS.get(kind, "runtime"), as_text(message[:_MAX_MESSAGE_BYTES]))
                report.site = parse_site(as_text(site))
        case [b"frame", image, offset]:
            report.frames.append((Path(as_text(image)), int(offset, 16)))
        case _:
            raise ValueError(record[:1])


def _parse_time(text: bytes) -> float:
    if not 0 <= (time := float(text)) < math.inf:
        raise ValueError(text)
    return time


def _parse_dim3(text: bytes) -> tuple[int, int, int]:
    x, y, z = map(int, text.split())
    return x, y, z
