"""Time generated and hand-written kernels on a GPU, after checking both against NumPy."""

import argparse
import sys
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from accforge.device.execution.gpus import find_gpus
from accforge.device.execution.results import Execution
from accforge.ir.diagnostics import CompileError
from kernels.runner import ResultMismatchError, Runner

from .command import add_kernel_names, print_table
from .problems import build_copy_problem, make_problem

TARGET_SPEED = 0.9
TARGET_BANDWIDTH = 0.85
_WARM_UP_ROUNDS = 2
_COLUMNS = ("Kernel", "Generated, ms", "Hand-written, ms", "Speed", "Of copy bandwidth", "Whole round, ms", "Targets")


@dataclass(frozen=True)
class Times:
    """Medians in seconds: the kernel alone, and from one launch to the next, with what the host does between them."""

    kernel: float
    round: float


def compute_times(execution: Execution, rounds: int, overhead: float = 0) -> Times:
    """`overhead` is what the events show for a kernel with nothing to do. It would pull each ratio towards 1."""
    if len(execution.launches) != rounds:
        raise ResultMismatchError(f"{rounds} rounds made {len(execution.launches)} launches")
    launches = execution.launches[_WARM_UP_ROUNDS:]
    kernel = median(launch.seconds for launch in launches) - overhead
    return Times(kernel, median(after.start - before.start for before, after in pairwise(launches)))


def format_row(
    name: str, generated_times: Times, reference_times: Times, bandwidth_fraction: float | None
) -> list[str]:
    speed = reference_times.kernel / generated_times.kernel
    is_met = speed >= TARGET_SPEED and (bandwidth_fraction is None or bandwidth_fraction >= TARGET_BANDWIDTH)
    share = "" if bandwidth_fraction is None else f"{bandwidth_fraction:.0%}"
    kernels = (f"{1e3 * times.kernel:.3f}" for times in (generated_times, reference_times))
    rounds = f"{1e3 * generated_times.round:.3f} / {1e3 * reference_times.round:.3f}"
    return [name, *kernels, f"{speed:.2f}", share, rounds, "met" if is_met else "missed"]


def print_report(runner: Runner, names: list[str]) -> None:
    is_gpu, rounds = runner.device == "gpu", runner.rounds
    idle = compute_times(
        runner.run_hand_written("copy", build_copy_problem(np.random.default_rng(0), 2)), rounds
    ).kernel
    overhead = idle if is_gpu else 0
    copy_problem = make_problem("copy", is_large=is_gpu)
    bandwidth = (
        copy_problem.streamed_bytes
        / compute_times(runner.run_hand_written("copy", copy_problem), rounds, overhead).kernel
    )

    def measure_kernel(name: str) -> list[str]:
        problem = make_problem(name, is_large=is_gpu)
        generated_times, reference_times = (
            compute_times(run(name, problem), rounds, overhead)
            for run in (runner.run_generated, runner.run_hand_written)
        )
        return format_row(
            name, generated_times, reference_times, problem.streamed_bytes / generated_times.kernel / bandwidth or None
        )

    print(find_gpus()[0].name if is_gpu else "The emulator, whose times predict nothing about a GPU", end=": ")
    print(f"a copy moves {bandwidth / 1e9:.4g} GB/s, and an idle launch takes {1e6 * idle:.0f} microseconds\n")
    print_table(_COLUMNS, map(measure_kernel, names))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_kernel_names(parser)
    parser.add_argument("--device", default="gpu", choices=("gpu", "emulator"), help="the emulator gets small sizes")
    parser.add_argument("--rounds", type=int, default=30, help="that are timed")
    options = parser.parse_args(arguments)
    if options.rounds < 2:
        parser.error("--rounds must be at least 2")
    if options.device == "gpu" and not find_gpus():
        sys.exit("no GPU, or no PyCUDA: see scripts/install-pycuda")
    try:
        print_report(Runner(options.device, _WARM_UP_ROUNDS + options.rounds), options.names)
    except (CompileError, ResultMismatchError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
