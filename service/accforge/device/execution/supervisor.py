"""Start a run's processes, collect their output, and kill them when they exceed a limit."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from accforge.device.execution.results import Limits

# The time that a process has after SIGTERM to report its source position.
_GRACE_SECONDS = 1.0
# The bytes of a report for the log and a failure, in addition to the outputs.
_LOG_BYTES = 64 << 20


@dataclass
class PipeBuffer:
    """The read end of a pipe, with the data that has been read from it."""

    descriptor: int
    limit: int
    data: bytearray = field(default_factory=bytearray)

    @property
    def has_overflowed(self) -> bool:
        return len(self.data) > self.limit


@dataclass
class ChildProcess:
    process: subprocess.Popen[bytes]
    report: PipeBuffer


class Supervisor(ExitStack):
    """A context manager that kills all its child processes on exit."""

    def __init__(self, limits: Limits) -> None:
        super().__init__()
        self._limits = limits
        self._children: list[ChildProcess] = []
        self._child_descriptors = self.enter_context(ExitStack())
        self.stdout, self._stdout_writer = self._open_pipe(limits.stdout_bytes)
        self.timed_out = False

    def register_child_descriptor(self, descriptor: int) -> int:
        """Close `descriptor` in this process when `wait` starts, so that a child gets EOF when its peer exits."""
        self._child_descriptors.callback(os.close, descriptor)
        return descriptor

    def _open_pipe(self, limit: int) -> tuple[PipeBuffer, int]:
        reader, writer = os.pipe()
        self.callback(os.close, reader)
        return PipeBuffer(reader, limit), self.register_child_descriptor(writer)

    def start(
        self,
        command: Sequence[str | Path],
        descriptors: Mapping[str, int],
        stdin: IO[bytes] | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> ChildProcess:
        """The child gets `--report FD`, an option for each of `descriptors`, and no other descriptor."""
        report, writer = self._open_pipe(self._limits.output_bytes + _LOG_BYTES)
        inherited_descriptors = {**descriptors, "--report": writer}
        process = subprocess.Popen(
            [
                *command,
                *(
                    argument
                    for option, descriptor in inherited_descriptors.items()
                    for argument in (option, str(descriptor))
                ),
            ],
            stdin=stdin or subprocess.DEVNULL,
            stdout=self._stdout_writer,
            stderr=subprocess.DEVNULL,
            pass_fds=tuple(inherited_descriptors.values()),
            env=environment or {},
            cwd="/",
            start_new_session=True,
        )
        self.callback(_kill_process, process)
        self._children.append(ChildProcess(process, report))
        return self._children[-1]

    def wait(self) -> None:
        self._child_descriptors.close()
        with selectors.DefaultSelector() as selector:
            for stream in (self.stdout, *(child.report for child in self._children)):
                selector.register(stream.descriptor, selectors.EVENT_READ, stream)
            self.timed_out = not _read_streams(self._limits.seconds, selector)
            if self.timed_out:
                for child in self._children:
                    _signal_group(child.process, signal.SIGTERM)
                _read_streams(_GRACE_SECONDS, selector)
        for child in self._children:
            _kill_process(child.process)


def _read_streams(timeout: float, selector: selectors.BaseSelector) -> bool:
    """Read until all streams reach EOF or one overflows. Return False if `timeout` seconds pass first."""
    deadline = time.monotonic() + timeout
    while selector.get_map():
        remaining = deadline - time.monotonic()
        if remaining <= 0:
            return False
        for key, _ in selector.select(remaining):
            stream: PipeBuffer = key.data
            chunk = os.read(stream.descriptor, 1 << 16)
            stream.data += chunk
            if stream.has_overflowed:
                return True
            if not chunk:
                selector.unregister(stream.descriptor)
    return True


def _signal_group(process: subprocess.Popen[bytes], signal_number: signal.Signals) -> None:
    # The pid is not reused until the process is reaped, so it cannot identify another group.
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal_number)


def _kill_process(process: subprocess.Popen[bytes]) -> None:
    _signal_group(process, signal.SIGKILL)
    process.wait()
