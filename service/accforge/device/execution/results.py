"""The results and errors of a run."""

from dataclasses import dataclass
from typing import Literal

from accforge.common.run_limits import Limits as Limits
from accforge.ir.diagnostics import CompileError, Diagnostic, FailureKind
from accforge.ir.locations import Position

# `remote-emulator` is the emulator in a process of its own, reached as a GPU is.
DeviceName = Literal["emulator", "remote-emulator", "gpu"]


@dataclass(frozen=True)
class Launch:
    kernel: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    # In seconds since the program started.
    start: float
    seconds: float
    position: Position | None


@dataclass(frozen=True)
class Copy:
    direction: Literal["to_device", "to_host"]
    bytes: int
    name: str | None
    start: float
    seconds: float
    position: Position | None


@dataclass(frozen=True)
class Execution:
    """The log holds the first 100,000 launches and copies; `is_log_complete` says whether that is all."""

    device: DeviceName
    outputs: tuple[bytes, ...]
    stdout: str
    launches: tuple[Launch, ...]
    copies: tuple[Copy, ...]
    is_log_complete: bool


class RunError(CompileError):
    """A run that could not start or did not finish. `stdout` is what it had printed."""

    stdout = ""


def create_run_error(kind: FailureKind, message: str, position: Position | None = None) -> RunError:
    return RunError(kind, Diagnostic("error", message, position))
