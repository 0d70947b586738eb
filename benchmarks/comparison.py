"""A measurement compared with a baseline from the same run, and its table row."""

import os
import platform
import re
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter

TABLE_HEADER = "| Row | Work | accforge | Peer | Peer's figure | Ratio | Target | Met |\n" + "|---" * 8 + "|"


@dataclass(frozen=True)
class Comparison:
    workload: str
    baseline_name: str
    measured: float
    baseline: float
    # The highest ratio that meets the target; None for a figure that is only reported.
    max_ratio: float | None
    unit: str = "ms"

    def format_row(self, row: int) -> str:
        ratio = self.measured / self.baseline
        verdict = (
            ["", ""]
            if self.max_ratio is None
            else [f"≤ {self.max_ratio:.2g}", "yes" if ratio <= self.max_ratio else "no"]
        )
        measured, baseline = (f"{value:,.{int(value < 100)}f} {self.unit}" for value in (self.measured, self.baseline))
        cells = [str(row), self.workload, measured, self.baseline_name, baseline, f"{ratio:.2f}", *verdict]
        return f"| {' | '.join(cells)} |"


def measure_seconds(action: Callable[[], object]) -> float:
    started = perf_counter()
    action()
    return perf_counter() - started


def measure_interleaved(rounds: int, *actions: Callable[[], object]) -> list[float]:
    """The median milliseconds of each action, after a warm-up run.

    Runs are interleaved, so that all see the same load.
    """
    runs = [[measure_seconds(action) for action in actions] for _ in range(1 + rounds)]
    return [1000 * median(times) for times in zip(*runs[1:], strict=True)]


def create_command_action(command: Sequence[str | Path], working_directory: Path | None = None) -> Callable[[], bytes]:
    """An action that runs a command from start to exit, and reads its output."""
    return lambda: subprocess.run(command, cwd=working_directory, stdout=subprocess.PIPE, check=True).stdout


def describe_hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") / (1 << 30)
    cores = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
    return f"{cores}, {memory:.0f} GiB, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start"
