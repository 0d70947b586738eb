"""Writes to the store. A job changes status only from the expected status, so it finishes exactly once."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, case, insert, select, update
from sqlalchemy.dialects import postgresql, sqlite

from accforge.common.blob import Blob
from accforge.store.prepared import PreparedStatement
from accforge.store.records import NewJob, NewResult
from accforge.store.scope import ALL_OWNERS, OwnerScope
from accforge.store.search_index import SearchIndex
from accforge.store.tables import UNFINISHED, blobs, job_labels, jobs, result_blobs, result_passes, results

_INSERT_NEW_BLOBS = {
    "sqlite": PreparedStatement(sqlite.insert(blobs).on_conflict_do_nothing()),
    "postgresql": PreparedStatement(postgresql.insert(blobs).on_conflict_do_nothing()),
}
# The jobs that share a result have one owner, so any of them tells whose it is.
_OWNER_OF_RESULT = select(jobs.c.owner).where(jobs.c.result == results.c.number).limit(1).scalar_subquery()
_SELECT_CACHED_RESULT = PreparedStatement(
    select(results.c.number, results.c.failure)
    .where(results.c.cache_key == bindparam("key"), _OWNER_OF_RESULT.is_not_distinct_from(bindparam("owner")))
    .limit(1)
)
_LEASE_MATCHES = jobs.c.lease == bindparam("held")
_IS_LEASED = (jobs.c.id == bindparam("job")) & (jobs.c.status == "running") & _LEASE_MATCHES
_START_JOB = PreparedStatement(
    update(jobs)
    .where(jobs.c.id == bindparam("job"), UNFINISHED)
    .values(status="running", lease=bindparam("held"), attempts=jobs.c.attempts + case((_LEASE_MATCHES, 0), else_=1))
    .returning(jobs.c.attempts)
)
_LOCK_LEASED_JOB = PreparedStatement(select(jobs.c.number).where(_IS_LEASED).with_for_update())
_FINISH_JOB = PreparedStatement(update(jobs).where(jobs.c.number == bindparam("job")))
_ADD_JOB = PreparedStatement(insert(jobs).returning(jobs.c.number))
_ADD_LABELS = PreparedStatement(insert(job_labels))
_ADD_RESULT = PreparedStatement(insert(results).returning(results.c.number))
_ADD_RESULT_BLOBS = PreparedStatement(insert(result_blobs))
_ADD_RESULT_PASSES = PreparedStatement(insert(result_passes))
_QUEUED_VALUES = {"status": "queued", "started_at": None, "lease": None}
_RELEASE_LEASE = update(jobs).where(_IS_LEASED).values(**_QUEUED_VALUES, attempts=jobs.c.attempts - 1)


@dataclass(frozen=True)
class JobWriter:
    connection: Connection
    scope: OwnerScope = ALL_OWNERS

    def add_queued(self, job: NewJob) -> None:
        self._insert_job(job, status="queued", cached=False, created_at=_get_utc_now())

    def add_cached(self, job: NewJob, cache_key: str) -> bool:
        """Add the job as finished if its owner has the result in the cache. False, and no change, if not."""
        if not (hits := _SELECT_CACHED_RESULT.fetch_all(self.connection, {"key": cache_key, "owner": job.owner})):
            return False
        [(result, failure)], now = hits, _get_utc_now()
        number = self._insert_job(
            job, **_build_final_values(result, failure, now), cached=True, created_at=now, started_at=now
        )
        SearchIndex(self.connection).add(number)
        return True

    def start(self, job_id: str, version: str, lease: str, max_attempts: int | None = None) -> int | None:
        """The number of this attempt, which takes the job from any earlier one. None if the job is over.

        One past `max_attempts` is not counted in the store: it is there only to fail the job.
        """
        parameters = {"job": job_id, "held": lease, "started_at": _get_utc_now(), "version": version}
        number: int | None = _START_JOB.fetch_scalar(self.connection, parameters)
        if number is not None and max_attempts is not None and number > max_attempts:
            self.connection.execute(update(jobs).where(jobs.c.id == job_id), {"attempts": number - 1})
        return number

    def release_lease(self, job_id: str, lease: str) -> None:
        """Requeue the job without counting this attempt."""
        self.connection.execute(_RELEASE_LEASE, {"job": job_id, "held": lease})

    def finish(self, job_id: str, result: NewResult, lease: str) -> bool:
        """False, and no change, if the job was cancelled, deleted or taken by another attempt meanwhile."""
        if (number := _LOCK_LEASED_JOB.fetch_scalar(self.connection, {"job": job_id, "held": lease})) is None:
            return False
        final_values = _build_final_values(self._add_result(result), result.failure, _get_utc_now())
        _FINISH_JOB.execute_many(self.connection, {"job": number, **final_values})
        SearchIndex(self.connection).add(number)
        return True

    def cancel(self, job_id: str) -> bool:
        """Return False if the job had already finished."""
        unfinished = update(jobs).where(jobs.c.id == job_id, self.scope.condition, UNFINISHED).returning(jobs.c.number)
        if (
            number := self.connection.scalar(unfinished, {"status": "cancelled", "finished_at": _get_utc_now()})
        ) is not None:
            SearchIndex(self.connection).add(number)
        return number is not None

    def keep_draft(self, job_id: str) -> None:
        self.connection.execute(update(jobs).where(jobs.c.id == job_id, self.scope.condition), {"draft": False})

    def assign_ownerless_jobs(self, owner: str) -> int:
        """Assign all ownerless jobs to `owner`, and return the count.

        Needs a transaction from `Database.begin_exclusive`.
        """
        ownerless = update(jobs).where(jobs.c.owner.is_(None))
        if count := self.connection.execute(ownerless, {"owner": owner, "idempotency_key": None}).rowcount:
            SearchIndex(self.connection).rebuild()
        return count

    def requeue_running(self) -> None:
        """After a crash of the store's only server. Each job has used up an attempt."""
        self.connection.execute(update(jobs).where(jobs.c.status == "running"), _QUEUED_VALUES)

    def _insert_job(self, job: NewJob, **state: object) -> int:
        self._add_blobs([job.source, job.request])
        row = {
            "id": job.id,
            "filename": job.filename,
            "pipeline": job.pipeline,
            "source": job.source.digest,
            "request": job.request.digest,
            "version": job.version,
            "replay_of": job.replay_of,
            "draft": job.draft,
            "owner": job.owner,
            "idempotency_key": job.idempotency_key,
            "request_hash": job.request_hash,
        }
        number: int = _ADD_JOB.fetch_scalar(self.connection, row | state)
        labels = [{"job": number, "key": key, "value": value} for key, value in job.labels.items()]
        _ADD_LABELS.execute_many(self.connection, *labels)
        return number

    def _add_result(self, result: NewResult) -> int:
        self._add_blobs([result.body, *result.blobs])
        row = {
            "cache_key": result.cache_key,
            "failure": result.failure,
            "body": result.body.digest,
            "messages": result.messages.replace("\0", " "),  # PostgreSQL's text cannot hold a NUL.
        }
        number: int = _ADD_RESULT.fetch_scalar(self.connection, row)
        _ADD_RESULT_BLOBS.execute_many(
            self.connection, *[{"result": number, "digest": blob.digest} for blob in result.blobs]
        )
        _ADD_RESULT_PASSES.execute_many(self.connection, *[{"result": number, "name": name} for name in result.passes])
        return number

    def _add_blobs(self, new_blobs: Iterable[Blob]) -> None:
        """In one order everywhere, or two transactions that share blobs could each wait for the other's."""
        rows = [vars(blob) for blob in sorted(new_blobs, key=lambda blob: blob.digest)]
        _INSERT_NEW_BLOBS[self.connection.dialect.name].execute_many(self.connection, *rows)


def _build_final_values(result: int, failure: str | None, now: datetime) -> dict[str, object]:
    return {"status": "failed" if failure else "succeeded", "failure": failure, "result": result, "finished_at": now}


def _get_utc_now() -> datetime:
    return datetime.now(UTC)
