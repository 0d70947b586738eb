"""What a queue reports about its jobs. Each call moves this process's metrics and writes one line to its log.

No label comes from a request, so the number of series is fixed. No call takes a job's text or a diagnostic.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import get_args

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from accforge.jobs.models import Failure
from accforge.jobs.nodes import QueueName

SECONDS_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900)

logger = logging.getLogger("accforge.jobs")

disable_created_metrics()  # type: ignore[no-untyped-call]
_accepted = Counter("accforge_jobs_accepted", "Jobs accepted, cache hits included.")
_cache_hits = Counter("accforge_cache_hits", "Jobs answered from the cache.")
_finished = Counter("accforge_jobs_finished", "Jobs that ended, other than cache hits.", ["outcome"])
_requeued = Counter("accforge_jobs_requeued", "Jobs put back after an attempt was lost.")
_restarts = Counter("accforge_worker_restarts", "Worker processes replaced.")
_busy = Gauge("accforge_workers_busy", "Workers of this process that are doing a job.")
_wait = Histogram("accforge_job_wait_seconds", "From acceptance to start.", ["queue"], buckets=SECONDS_BUCKETS)
_duration = Histogram("accforge_job_duration_seconds", "From start to end.", ["queue"], buckets=SECONDS_BUCKETS)

# rate() misses the first event of a series that did not exist before it.
for _outcome in ("succeeded", "cancelled", *get_args(Failure)):
    _finished.labels(_outcome)
for _queue in get_args(QueueName):
    _wait.labels(_queue)
    _duration.labels(_queue)


def record_job_accepted(job_id: str, owner: str | None, *, cached: bool = False) -> None:
    _accepted.inc()
    if cached:
        _cache_hits.inc()
    logger.info("job accepted", extra={"job_id": job_id, "key_id": owner, "cached": cached})


def record_job_started(job_id: str, wait_seconds: float, *, attempt: int = 1, queue: QueueName = "cpu") -> None:
    wait_seconds = max(wait_seconds, 0)  # Two machines' clocks may differ.
    _wait.labels(queue).observe(wait_seconds)
    logger.info("job started", extra={"job_id": job_id, "queue": queue, "attempt": attempt, "waited": wait_seconds})


def record_job_finished(job_id: str, outcome: str, seconds: float | None = None, *, queue: QueueName = "cpu") -> None:
    """`outcome` is "succeeded", "cancelled" or the kind of the error. `seconds` is None if no worker had the job."""
    _finished.labels(outcome).inc()
    if seconds is not None:
        _duration.labels(queue).observe(seconds)
    level = logging.ERROR if outcome == "internal" else logging.INFO
    logger.log(level, "job finished", extra={"job_id": job_id, "outcome": outcome, "seconds": seconds})


def record_job_requeued(job_id: str) -> None:
    _requeued.inc()
    logger.warning("job requeued", extra={"job_id": job_id})


def record_worker_restart() -> None:
    _restarts.inc()
    logger.info("worker replaced")


@contextmanager
def track_busy_worker() -> Iterator[None]:
    with _busy.track_inprogress():
        yield
