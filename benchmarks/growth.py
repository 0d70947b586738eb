"""How a job's time and memory grow along each axis of its input. 1.0 is linear and 2.0 is quadratic.

Each size runs in a process of its own. Time is CPU time, and memory is the rise of the peak resident set.
"""

import argparse
import math
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from accforge.executor.job import execute_job
from accforge.jobs import sample
from accforge.jobs.request import JobRequest

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.large_inputs import AXES

SIZE_FACTOR = 4
# A smaller rise of memory is the allocator's noise.
MIN_MEMORY_MIB = 2


def measure_job(axis: str, size: int) -> tuple[float, float, str]:
    request = JobRequest(**AXES[axis].request(size))
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    result = execute_job(request)
    seconds, peak = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, (peak - before) / 1024, f"{result.failure}: {result.log[:100]!r}" if result.failure else ""


def measure_in_subprocess(axis: str, size: int) -> tuple[float, float, str]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(measure_job, axis, size).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("axes", nargs="*", metavar="AXIS", help=f"any of {', '.join(AXES)}; all by default")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    arguments = parser.parse_args()
    execute_job(sample.REQUEST.model_copy(update={"targets": []}))
    print(f"{'axis':18} {'size':>8} {'seconds':>8} {'growth':>6} {'MiB':>6} {'growth':>6}")
    for axis in arguments.axes or AXES:
        size = int(AXES[axis].size * arguments.scale) // SIZE_FACTOR * SIZE_FACTOR
        small_seconds, small_memory, _ = measure_in_subprocess(axis, size // SIZE_FACTOR)
        seconds, memory, failure = measure_in_subprocess(axis, size)
        time_growth = math.log(seconds / small_seconds, SIZE_FACTOR)
        memory_growth = f"{math.log(memory / small_memory, SIZE_FACTOR):.2f}" if small_memory > MIN_MEMORY_MIB else "-"
        print(f"{axis:18} {size:8} {seconds:8.2f} {time_growth:6.2f} {memory:6.0f} {memory_growth:>6} {failure}")


if __name__ == "__main__":
    main()
