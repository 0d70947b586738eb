"""Delete jobs and the rows that only they use. Needs a transaction from `Database.begin_exclusive`."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, Select, bindparam, delete, exists, func, select, true, union

from accforge.store.notifications import DELETED_CHANNEL, JobNotifications
from accforge.store.scope import OwnerScope
from accforge.store.search_index import SearchIndex
from accforge.store.tables import UNFINISHED, blobs, jobs, result_blobs, results

# What a job counts for beside its blobs: about the size of its rows and index entries.
JOB_OVERHEAD_BYTES = 4096
_JOBS_PER_TRANSACTION = 25

_STORED_BYTES = func.length(blobs.c.compressed)
_BLOB_USERS = (jobs.c.source, jobs.c.request, results.c.body, result_blobs.c.digest)
_USED_BY_JOBS = (
    select(jobs.c.source),
    select(jobs.c.request),
    select(results.c.body).join_from(jobs, results),
    select(result_blobs.c.digest).join_from(jobs, result_blobs, jobs.c.result == result_blobs.c.result),
)
_DELETE_JOB = (
    delete(jobs)
    .where(jobs.c.id == bindparam("id"))
    .returning(jobs.c.number, jobs.c.source, jobs.c.request, jobs.c.result)
)
_IS_RESULT_USED = select(exists().where(jobs.c.result == bindparam("result")))
_BLOBS_OF_RESULT = select(result_blobs.c.digest).where(result_blobs.c.result == bindparam("result"))
_DELETE_RESULT = delete(results).where(results.c.number == bindparam("result")).returning(results.c.body)
_DELETE_UNUSED_BLOBS = (
    delete(blobs)
    .where(blobs.c.digest.in_(bindparam("digests")), *(~exists().where(user == blobs.c.digest) for user in _BLOB_USERS))
    .returning(_STORED_BYTES)
)
_DIGESTS_PER_STATEMENT = 500


@dataclass(frozen=True)
class DeletionCriteria:
    """Which finished jobs may be deleted. A job must meet every condition that is set."""

    only_drafts: bool = False
    created_before: datetime | None = None
    keep_newest: int | None = None
    # Stop once this much is free.
    bytes_to_free: int | None = None


@dataclass(frozen=True)
class DeletionResult:
    job_ids: tuple[str, ...]
    size: int

    @property
    def job_count(self) -> int:
        return len(self.job_ids)


def compute_history_size(connection: Connection, scope: OwnerScope) -> int:
    """Counted from the content, since neither database's files shrink when rows go."""
    content = select(func.sum(_STORED_BYTES))
    if scope.is_limited:
        content = content.where(blobs.c.digest.in_(union(*(used.where(scope.condition) for used in _USED_BY_JOBS))))
    count = connection.execute(select(func.count()).select_from(jobs).where(scope.condition)).scalar_one()
    return (connection.scalar(content) or 0) + JOB_OVERHEAD_BYTES * count


def delete_oldest(connection: Connection, criteria: DeletionCriteria, scope: OwnerScope) -> DeletionResult:
    """Only a few jobs, so that other writers do not wait long."""
    job_ids: tuple[str, ...] = ()
    size = 0
    for job_id in connection.scalars(_select_oldest(criteria, scope).limit(_JOBS_PER_TRANSACTION)).all():
        job_ids, size = (*job_ids, job_id), size + delete_job(connection, job_id, scope).size
        if criteria.bytes_to_free is not None and size >= criteria.bytes_to_free:
            break
    return DeletionResult(job_ids, size)


def delete_job(connection: Connection, job_id: str, scope: OwnerScope) -> DeletionResult:
    if (job := connection.execute(_DELETE_JOB.where(scope.condition), {"id": job_id}).first()) is None:
        return DeletionResult((), 0)
    if connection.dialect.name == "postgresql":
        JobNotifications(connection).notify(DELETED_CHANNEL, job_id)
    SearchIndex(connection).remove(job.number)
    digests, result = [job.source, job.request], {"result": job.result}
    if job.result is not None and not connection.scalar(_IS_RESULT_USED, result):
        digests += connection.scalars(_BLOBS_OF_RESULT, result)
        digests += connection.scalars(_DELETE_RESULT, result)
    size, digests = JOB_OVERHEAD_BYTES, list(set(digests))
    for offset in range(0, len(digests), _DIGESTS_PER_STATEMENT):
        size += _release_blobs(connection, digests[offset : offset + _DIGESTS_PER_STATEMENT], scope)
    return DeletionResult((job_id,), size)


def _release_blobs(connection: Connection, digests: list[str], scope: OwnerScope) -> int:
    """Delete the blobs that no job uses now. The size is what the scope loses, whether or not others keep them."""
    parameters = {"digests": digests}
    if not scope.is_limited:
        return sum(connection.scalars(_DELETE_UNUSED_BLOBS, parameters))
    uses = (used.where(scope.condition, used.selected_columns[0] == blobs.c.digest) for used in _USED_BY_JOBS)
    released_sizes = select(_STORED_BYTES).where(blobs.c.digest.in_(digests), *(~use.exists() for use in uses))
    size = sum(connection.scalars(released_sizes))
    connection.execute(_DELETE_UNUSED_BLOBS, parameters).all()
    return size


def _select_oldest(criteria: DeletionCriteria, scope: OwnerScope) -> Select[str]:
    condition = scope.condition & (jobs.c.draft if criteria.only_drafts else true())
    query = select(jobs.c.id).where(condition, ~UNFINISHED)
    if criteria.created_before is not None:
        query = query.where(jobs.c.created_at < criteria.created_before)
    if criteria.keep_newest is not None:
        newest_first = select(jobs.c.number).where(condition).order_by(jobs.c.number.desc()).correlate(None)
        query = query.where(jobs.c.number <= newest_first.offset(criteria.keep_newest).limit(1).scalar_subquery())
    # Each order has its index.
    return query.order_by(jobs.c.number if criteria.only_drafts else jobs.c.created_at)
