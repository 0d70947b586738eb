"""Admission control: a new job is a repeated request, a cache hit, queued, or rejected."""

import hashlib
from dataclasses import dataclass
from typing import Literal
from zlib import crc32

from sqlalchemy import Connection, bindparam, func, select

from accforge.store.job_writer import JobWriter
from accforge.store.prepared import PreparedStatement
from accforge.store.records import NewJob
from accforge.store.scope import OwnerScope
from accforge.store.tables import jobs

# More transactions than this never add jobs at once, so further from the limit they need no lock.
_LOCK_MARGIN = 256
_LOCK_SPACE = int.from_bytes(b"admt")
_SELECT_BY_IDEMPOTENCY_KEY = PreparedStatement(
    select(jobs.c.id, jobs.c.request_hash).where(jobs.c.idempotency_key == bindparam("key"))
)
_COUNT_QUEUED = select(func.count()).where(jobs.c.status == "queued")
_COUNT_QUEUED_BY_OWNER = PreparedStatement(_COUNT_QUEUED.where(jobs.c.owner == bindparam("owner")))
_COUNT_QUEUED_OWNERLESS = PreparedStatement(_COUNT_QUEUED.where(jobs.c.owner.is_(None)))


class QueueFullError(Exception):
    pass


class KeyReusedError(Exception):
    pass


@dataclass(frozen=True)
class Admission:
    id: str
    outcome: Literal["repeated", "cached", "queued"]


def scope_idempotency_key(owner: str | None, idempotency_key: str) -> str:
    """One column can then be unique for each owner, including the null one."""
    return hashlib.sha256(f"{owner or ''}\n{idempotency_key}".encode()).hexdigest()


def admit_job(connection: Connection, job: NewJob, cache_key: str | None, max_waiting: int) -> Admission:
    """Raises KeyReusedError and QueueFullError."""
    if (existing := _find_repeated_job(connection, job)) is not None:
        return Admission(existing, "repeated")
    changes = JobWriter(connection, OwnerScope.from_owner(job.owner))
    if cache_key is not None and changes.add_cached(job, cache_key):
        return Admission(job.id, "cached")
    if _count_waiting_jobs(connection, job.owner, max_waiting) >= max_waiting:
        raise QueueFullError(f"{max_waiting} jobs are waiting already")
    changes.add_queued(job)
    return Admission(job.id, "queued")


def _find_repeated_job(connection: Connection, job: NewJob) -> str | None:
    if job.idempotency_key is None:
        return None
    _acquire_advisory_lock(connection, job.idempotency_key)
    if not (existing := _SELECT_BY_IDEMPOTENCY_KEY.fetch_all(connection, {"key": job.idempotency_key})):
        return None
    [(job_id, request_hash)] = existing
    if request_hash != job.request_hash:
        raise KeyReusedError(f"this Idempotency-Key created job {job_id} for a different request; use a new key")
    return str(job_id)


def _count_waiting_jobs(connection: Connection, owner: str | None, limit: int) -> int:
    """Each owner has the whole limit, so that one's flood leaves room for the others."""
    query, parameters = (_COUNT_QUEUED_OWNERLESS, {}) if owner is None else (_COUNT_QUEUED_BY_OWNER, {"owner": owner})
    count: int = query.fetch_scalar(connection, parameters)
    if limit - _LOCK_MARGIN <= count < limit and _acquire_advisory_lock(connection, f"waiting {owner}"):
        count = query.fetch_scalar(connection, parameters)
    return count


def _acquire_advisory_lock(connection: Connection, name: str) -> bool:
    """Wait for the other transactions with this name to end. False on SQLite, which has one writer anyway."""
    if connection.dialect.name == "sqlite":
        return False
    connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK_SPACE}, {crc32(name.encode()) >> 1})")
    return True
