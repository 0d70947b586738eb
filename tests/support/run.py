"""Run a program through a whole job, in this process."""

from dataclasses import dataclass

import numpy as np

from accforge.device.execution.results import Limits
from accforge.executor.job import execute_job
from accforge.executor.run.json_arrays import to_json
from accforge.jobs.request import JobRequest, RunRequest


@dataclass(frozen=True)
class RunOutcome:
    """`args` and `results` hold NumPy arrays, of rank 0 for numbers. A complex number is a pair."""

    args: list
    results: list
    stdout: str
    launches: list
    comparison: object
    job: object


def try_run(source, entry, args=(), *, seed=None, pipeline="acc-to-gpu", compare=False, device="emulator", seconds=60):
    """The job's result, whether it failed or not."""
    values = [to_json(np.asarray(arg)) if isinstance(arg, np.ndarray | np.generic | complex) else arg for arg in args]
    run = RunRequest(entry=entry, args=values, seed=seed, compare=compare, device=device)
    return execute_job(JobRequest(source=source, pipeline=pipeline, run=run), limits=Limits(seconds=seconds))


def run_program(source, entry, args=(), **options):
    job = try_run(source, entry, args, **options)
    assert job.failure is None, job.log
    run = job.run
    arrays = ([_to_array(value) for value in values] for values in (run.args, run.results))
    return RunOutcome(*arrays, run.stdout, run.launches, run.comparison, job)


def run_expecting_failure(source, entry, args=(), **options):
    """Returns the kind of failure and the first error, which has `.message` and `.line`."""
    job = try_run(source, entry, args, **options)
    assert job.failure is not None, f"the run succeeded: {job.run}"
    return job.failure, next(item for item in job.diagnostics if item.severity == "error")


def _to_array(value):
    array = np.array(value)
    return np.array(value, object).astype(float) if array.dtype.kind == "U" else array
