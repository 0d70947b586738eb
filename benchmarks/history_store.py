"""A store with a year of varied jobs, for history.py."""

import random
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing
from datetime import UTC, datetime, timedelta

from sqlalchemy import Table, insert

from accforge.common.blob import Blob
from accforge.store import tables
from accforge.store.migrate import open_database

START, SPAN = datetime(2025, 1, 1, tzinfo=UTC), timedelta(days=365)

# A page of history reads no blob, so all jobs share one.
_BLOB = Blob.from_content("{}")
_JOBS_PER_TRANSACTION = 10_000
_STEMS = ["jacobi", "stencil", "advect", "halo", "matvec", "spmv", "fft", "flux", "poisson", "ocean", "cloud", "mesh"]
_PIPELINES = {
    "acc-to-gpu": ["acc-implicit-data", "acc-compute-lowering", "acc-loop-tiling", "canonicalize", "cse"],
    "acc-implicit-data": ["acc-implicit-data"],
    "canonicalize,cse": ["canonicalize", "cse"],
    "acc-legalize-serial": ["acc-legalize-serial"],
}
_ERRORS = [
    "use of undeclared SSA value name '%{name}'",
    "'acc.loop' op expected an independent loop, but '{name}' carries a dependence",
    "custom op 'fir.{name}' is unknown",
]
_REMARKS = [
    "Generating implicit copy({name})",
    "Generating copyin({name}) [if not already present]",
    "Loop is parallelizable: gang, vector(128)",
    "Generating reduction(+:{name})",
]

Rows = dict[Table, list[Mapping[str, object]]]


def populate_store(url: str, count: int) -> None:
    """Insert `count` jobs in batches and leave them unindexed, as after an upgrade.

    The next `open_database` indexes them.
    """
    rng = random.Random(6)
    with closing(open_database(url)) as database:
        with database.begin_write() as connection:
            connection.execute(insert(tables.blobs), vars(_BLOB))
        for first in range(1, count + 1, _JOBS_PER_TRANSACTION):
            rows: Rows = defaultdict(list)
            for number in range(first, min(first + _JOBS_PER_TRANSACTION, count + 1)):
                _add_job(rows, number, START + SPAN * (number / count), rng)
            with database.begin_write() as connection:
                for table in (tables.results, tables.result_passes, tables.jobs, tables.job_labels):
                    connection.execute(insert(table), rows[table])


def _add_job(rows: Rows, number: int, created_at: datetime, rng: random.Random) -> None:
    [status] = rng.choices(["succeeded", "failed", "cancelled"], [700, 299, 1])
    [pipeline] = rng.choices(list(_PIPELINES), [600, 200, 199, 1])
    stem = rng.choice(_STEMS)
    filename = "input.mlir" if rng.random() < 0.4 else f"src/{stem}/{stem}_{rng.randrange(2000)}.f90"
    failure = "input" if status == "failed" else None
    if status != "cancelled":
        templates = [rng.choice(_ERRORS)] if failure else rng.sample(_REMARKS, rng.randrange(4))
        messages = [text.format(name=f"{rng.choice(_STEMS)}{rng.randrange(500)}") for text in templates]
        messages += ["the kernel spills registers"] * (rng.random() < 0.0005)
        result = {"number": number, "failure": failure, "body": _BLOB.digest, "messages": "\n".join(messages)}
        rows[tables.results].append(result)
        rows[tables.result_passes] += ({"result": number, "name": name} for name in _PIPELINES[pipeline])
    rows[tables.jobs].append(
        {"number": number, "id": f"{rng.getrandbits(128):032x}", "status": status, "failure": failure}
        | {"filename": filename, "pipeline": pipeline, "result": None if status == "cancelled" else number}
        | {"cached": False, "source": _BLOB.digest, "request": _BLOB.digest, "version": "0.1.0"}
        | dict.fromkeys(["created_at", "started_at", "finished_at"], created_at)
    )
    labels = {"build": str(number // 20), "branch": "main" if number % 2 else f"topic-{rng.randrange(50)}"}
    labels |= {} if number % 2 else {"review": "open"}
    rows[tables.job_labels] += ({"job": number, "key": key, "value": value} for key, value in labels.items())
