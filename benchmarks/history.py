"""Time a page of history over HTTP with 200,000 jobs stored, beside the same page with 200."""

import argparse
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from functools import partial
from itertools import combinations, product
from statistics import median
from typing import Any

from comparison import measure_seconds
from history_store import SPAN, START, populate_store
from server_process import start_server
from sqlalchemy import make_url

from accforge.cli.client import Client
from accforge.store.database import Database
from accforge.store.migrate import open_database

BASELINE_JOB_COUNT = 200
LIMIT_SECONDS = 0.05

Query = dict[str, Any]

# For each filter: a common value, a rare one and one that no job has.
FILTERS: dict[str, list[Query]] = {
    "status": [{"status": status} for status in ("succeeded", "cancelled", "running")],
    "pass": [{"pass_name": name} for name in ("cse", "acc-legalize-serial", "inline")],
    "label": [{"labels": labels} for labels in ({"branch": "main"}, {"build": "7"}, {"branch": "gone"})],
    "filename": [{"filename": name} for name in ("input.mlir", "src/halo/halo_77.f90", "none.mlir")],
    "q": [{"text": text} for text in ("generating", "spills", "segfault")],
    "since, until": [
        {"since": START + SPAN / 4},
        {"since": START + SPAN / 8, "until": START + SPAN / 8 + timedelta(hours=1)},
        {"until": START},
    ],
}
CASES: dict[str, list[Query]] = {
    "no filter": [{}, {"drafts": True}],
    **FILTERS,
    "q, one or two letters": [{"text": text} for text in ("e", "77", "zq", "~")],
    "q, parts and several words": [
        {"text": text} for text in ("LELIZ", "halo_77", "undeclared value jacobi41", "0000", "loop gang vector(128)")
    ],
    "q, a pasted message": [
        {"text": "'acc.loop' op expected an independent loop, but 'halo77' carries a dependence"},
        {"text": "use of undeclared SSA value name '%nowhere'"},
    ],
    "two filters": [a | b for pair in combinations(FILTERS.values(), 2) for a, b in product(*pair)],
    "all filters": [
        {key: value for values in FILTERS.values() for key, value in values[0].items()} | other
        for values in FILTERS.values()
        for other in values
    ],
    "common, but never together": [
        {"labels": {"branch": "main", "review": "open"}},
        {"status": "succeeded", "text": "undeclared"},
        {"status": "failed", "text": "generating"},
        {"text": "generating dependence"},
        {"filename": "input.mlir", "text": ".f90"},
    ],
}


@contextmanager
def create_empty_store(postgres: str | None) -> Iterator[str]:
    if postgres is None:
        with tempfile.TemporaryDirectory() as directory:
            yield f"sqlite:///{directory}/jobs.db"
        return
    name = f"accforge_{uuid.uuid4().hex}"
    with closing(Database(postgres)) as database, database.engine.connect() as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield make_url(postgres).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def start_populated_server(count: int, postgres: str | None) -> Iterator[Client]:
    with create_empty_store(postgres) as url:
        populate_store(url, count)
        print(f"Indexing {count:,} jobs took {measure_seconds(lambda: open_database(url).close()):.1f} s", flush=True)
        with start_server(url) as client:
            yield client


def measure_query(servers: dict[int, Client], query: Query, depth: float, rounds: int) -> list[float]:
    """The median of each server. The runs alternate, so that both see the same load."""
    pages = [
        partial(client.jobs, **query, cursor=str(round(count * (1 - depth))) if depth else None)
        for count, client in servers.items()
    ]
    runs = [[measure_seconds(page) for page in pages] for _ in range(rounds)]
    return [median(times) for times in zip(*runs, strict=True)]


def run_cases(servers: dict[int, Client], rounds: int) -> float:
    """Each query is asked for its first page, and for one half-way and one nine tenths down the history."""
    print(f"{'':28}{'pages':>6}{'median':>10}{'slowest':>10}{'its peer':>10}{'ratio':>7}")
    slowest = 0.0
    for name, queries in CASES.items():
        pairs = [measure_query(servers, query, depth, rounds) for query in queries for depth in (0, 0.5, 0.9)]
        large, small = max(pairs)
        times = "".join(f"{time * 1000:7.1f} ms" for time in (median(pair[0] for pair in pairs), large, small))
        print(f"{name:28}{len(pairs):6}{times}{large / small:7.1f}", flush=True)
        slowest = max(slowest, large)
    return slowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--postgres", metavar="URL", help="make two databases on this server, and drop them afterwards")
    arguments = parser.parse_args()
    if arguments.jobs <= BASELINE_JOB_COUNT:
        parser.error(f"--jobs must be over {BASELINE_JOB_COUNT}")
    with ExitStack() as stack:
        counts = (arguments.jobs, BASELINE_JOB_COUNT)
        servers = {count: stack.enter_context(start_populated_server(count, arguments.postgres)) for count in counts}
        slowest = run_cases(servers, arguments.rounds)
    print(f"The slowest page of 50 took {slowest * 1000:.1f} ms with {arguments.jobs:,} jobs stored")
    if slowest >= LIMIT_SECONDS:
        sys.exit(f"That is not under {LIMIT_SECONDS * 1000:.0f} ms")


if __name__ == "__main__":
    main()
