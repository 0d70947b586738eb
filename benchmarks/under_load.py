"""Measure the service under 64 clients, on SQLite and PostgreSQL: its rate, its memory and the database's limit."""

import argparse
import multiprocessing
import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from statistics import mean
from time import perf_counter

import psycopg
from comparison import measure_seconds
from load_generator import CLIENT_COUNT, Request, Timing, build_lowering_request, build_mixed_request, run_load
from service_processes import read_cpu_seconds, read_resident_mebibytes, start_deployment

from accforge.executor.job import execute_job
from accforge.history.job_history import History
from accforge.jobs.request import JobRequest
from accforge.jobs.result import JobResult
from accforge.scheduler.submission import Submission
from accforge.store.migrate import open_database
from support.postgres import Postgres, run_query

_MEMORY_CHECKPOINTS = (0.1, 0.25, 0.5, 0.75, 1)
_COMMITS = 500

Row = list[str]


def compile_directly(request: Request) -> JobResult:
    result = execute_job(JobRequest(**request))
    if result.failure:
        raise RuntimeError(f"a job failed: {result.diagnostics}")
    return result


def measure_process_pool(workers: int, jobs: int) -> Timing:
    """The peer: the same work for the same clients, with no HTTP, no queue and no store."""
    compile_directly(build_lowering_request())  # The pool's processes are forked from this one, and so start warm.
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
        list(pool.map(compile_directly, [build_lowering_request() for _ in range(2 * workers)]))
        return run_load(lambda request: pool.submit(compile_directly, request).result(), build_lowering_request, jobs)


def measure_throughput(stores: dict[str, Postgres | None], jobs: int) -> Iterator[Row]:
    yield ["Service", "Workers", "Jobs a second", "Ratio to the pool", "Median", "p99"]
    for workers in (1, 2):
        timings = {"Bare process pool": (baseline := measure_process_pool(workers, jobs))}
        for name, postgres in stores.items():
            with start_deployment(postgres, workers) as service:
                timings[name] = run_load(service.post, build_lowering_request, jobs)
        for name, timing in timings.items():
            latencies = [f"{timing.get_percentile_milliseconds(percentile):,.0f} ms" for percentile in (50, 99)]
            yield [name, str(workers), f"{timing.rate:.1f}", f"{timing.rate / baseline.rate:.2f}", *latencies]


def measure_memory(postgres: Postgres | None, jobs: int) -> Iterator[Row]:
    """A row at a time, so that a run that is cut short still tells something."""
    with start_deployment(postgres, workers=2) as service:
        yield ["Jobs done", *service.pids, "Jobs a second"]
        completed_count = 0
        for checkpoint in (round(jobs * fraction) for fraction in _MEMORY_CHECKPOINTS):
            rate, completed_count = (
                run_load(service.post, build_mixed_request, checkpoint - completed_count).rate,
                checkpoint,
            )
            sizes = [f"{read_resident_mebibytes(pid):.1f} MiB" for pid in service.pids.values()]
            yield [f"{completed_count:,}", *sizes, f"{rate:.0f}"]


def measure_sqlite_writes(jobs: int) -> float:
    """SQLite has one writer at a time, so the three writes of a job, back to back, are its limit."""
    work = [
        (Submission(JobRequest(**(request := build_lowering_request()))), compile_directly(request))
        for _ in range(jobs)
    ]
    with (
        tempfile.TemporaryDirectory() as directory,
        closing(open_database(f"sqlite:///{directory}/jobs.db")) as database,
    ):
        history = History(database)
        started = perf_counter()
        for submission, result in work:
            submission.store(history, "toolchain", jobs)
            history.start(submission.id)
            if not history.finish(submission.id, result, cache_key=submission.id):
                raise RuntimeError(f"the result of job {submission.id} was not stored")
        return (perf_counter() - started) / jobs


def measure_postgres_usage(postgres: Postgres, jobs: int) -> tuple[float, float]:
    """The CPU seconds and the writing transactions of a job, with its share of heartbeats and polls."""

    def read_counters() -> tuple[float, int]:
        return read_cpu_seconds(postgres.process.pid), run_query(postgres.url(), "SELECT txid_current()")[0][0]

    with start_deployment(postgres, workers=2) as service:
        before = read_counters()
        run_load(service.post, build_lowering_request, jobs)
        after = read_counters()
    return (after[0] - before[0]) / jobs, (after[1] - before[1]) / jobs


def measure_postgres_commit(postgres: Postgres) -> float:
    with psycopg.connect(postgres.create_test_database(), autocommit=True) as connection:
        connection.execute("CREATE TABLE commits (number int)")
        return mean(
            measure_seconds(lambda: connection.execute("INSERT INTO commits VALUES (0)")) for _ in range(_COMMITS)
        )


def measure_database_limits(stores: dict[str, Postgres | None], jobs: int) -> Iterator[Row]:
    yield ["Database", "Limit", "Time a job", "Jobs a second"]
    for name, postgres in stores.items():
        if postgres is None:
            costs = {"Its one writer": measure_sqlite_writes(jobs)}
        else:
            cpu, commits = measure_postgres_usage(postgres, jobs)
            commit_label = f"{commits:.1f} commits a job, flushed one at a time"
            costs = {"CPU, for each core": cpu, commit_label: commits * measure_postgres_commit(postgres)}
        yield from ([name, limit, f"{cost * 1000:.2f} ms", f"{1 / cost:,.0f}"] for limit, cost in costs.items())


def print_table(rows: Iterator[Row]) -> None:
    started = perf_counter()
    for number, row in enumerate(rows):
        print(f"| {' | '.join(row)} |", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")
    print(f"\nThat took {perf_counter() - started:.0f} s, and left a load of {os.getloadavg()[0]:.1f}.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["throughput", "memory", "limits"], help="print one of the three tables")
    parser.add_argument("--database", choices=["SQLite", "PostgreSQL"], help="default: both, but PostgreSQL for memory")
    parser.add_argument("--jobs", type=int, default=3 * CLIENT_COUNT, help="for each rate")
    parser.add_argument("--memory-jobs", type=int, default=10_000)
    arguments = parser.parse_args()
    if min(arguments.jobs, arguments.memory_jobs) < CLIENT_COUNT:
        parser.error(f"the {CLIENT_COUNT} clients need a job each")
    with Postgres(fsync=True) as postgres:
        all_stores = {"SQLite": None, "PostgreSQL": postgres}
        stores = {name: store for name, store in all_stores.items() if arguments.database in (None, name)}
        tables = {
            "throughput": measure_throughput(stores, arguments.jobs),
            "limits": measure_database_limits(stores, arguments.jobs),
            "memory": measure_memory(all_stores[arguments.database or "PostgreSQL"], arguments.memory_jobs),
        }
        for name, rows in tables.items():
            if arguments.only in (None, name):
                print_table(rows)


if __name__ == "__main__":
    main()
