"""The rows that time the compiler as a library, on flang's output."""

import gc
import multiprocessing
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import fortran_generator
from comparison import Comparison
from server_benchmarks import BenchmarkContext

from accforge.jobs.request import JobOptions, JobRequest


def measure_read_and_print(context: BenchmarkContext) -> Iterator[Comparison]:
    import stock_xdsl  # Loads the compiler, which the rows of the server can do without.

    return stock_xdsl.iter_comparisons(context.rounds or 1)


def measure_scaling(context: BenchmarkContext) -> Iterator[Comparison]:
    """The small module runs before and after each run of the large one, and each run has a new process."""
    count = fortran_generator.FUNCTION_COUNT
    small, large = (
        fortran_generator.lower_source(fortran_generator.generate_fortran(functions))
        for functions in (count // 10, count)
    )
    costs: dict[str, list[tuple[float, float]]] = {small: [], large: []}
    for source in [small, *[large, small] * (context.rounds or 1)]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            costs[source].append(pool.submit(_measure_lowering, source).result())
    for index, (metric, unit) in enumerate([("CPU time", "ms"), ("memory", "MiB")]):
        measured, baseline = (median(cost[index] for cost in costs[source]) for source in (large, small))
        work = f"`acc-to-gpu` on {len(large.splitlines()):,} lines: {metric}"
        yield Comparison(work, f"Itself on {len(small.splitlines()):,} lines", measured, baseline, 12, unit)


def _measure_lowering(source: str) -> tuple[float, float]:
    """CPU milliseconds, and the MiB by which the peak resident set passes that of a warm worker."""
    from accforge.executor import job
    from accforge.jobs import sample

    job.execute_job(sample.REQUEST.model_copy(update={"targets": []}))
    gc.freeze()
    before, started = _read_peak_mebibytes(), time.process_time()
    result = job.execute_job(JobRequest(source=source, options=JobOptions(cache=False)))
    if result.failure:
        sys.exit(f"the module was not lowered\n{result.log[:2000]}")
    return 1000 * (time.process_time() - started), _read_peak_mebibytes() - before


def _read_peak_mebibytes() -> float:
    """Not `ru_maxrss`, which a new process inherits."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
