"""Jobs in the store, as models. Every method is one transaction and blocks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from accforge.common.blob import Blob
from accforge.common.version import get_build_version
from accforge.history.result_cache import is_cacheable
from accforge.history.stored_job import NotFoundError, StoredJob, build_job_not_found_error
from accforge.jobs.models import ArtifactKind, Job, JobPage, JobSummary
from accforge.jobs.request import JobRequest
from accforge.jobs.result import JobResult
from accforge.store.database import Database, StoreUnavailableError
from accforge.store.job_reader import JobReader
from accforge.store.job_writer import JobWriter
from accforge.store.records import JobFilter, NewJob, NewResult, UnfinishedJob
from accforge.store.removal import DeletionCriteria, DeletionResult, compute_history_size, delete_job, delete_oldest
from accforge.store.scope import ALL_OWNERS, OwnerScope

__all__ = ["History", "NotFoundError", "build_job_record", "build_result_record"]


@dataclass(frozen=True)
class History:
    database: Database
    scope: OwnerScope = ALL_OWNERS
    # Gets the ids of deleted jobs after the commit, to evict them from the caches of this process.
    on_deleted: Callable[[Sequence[str]], None] = lambda _job_ids: None

    def scope_to_owner(self, owner: str | None) -> History:
        """The history restricted to the jobs of `owner`."""
        return replace(self, scope=OwnerScope.from_owner(owner))

    def start(self, job_id: str, lease: str = "", max_attempts: int | None = None) -> int | None:
        """As `Changes.start`."""
        with self._begin_write(synced=False) as changes:
            return changes.start(job_id, get_build_version(), lease, max_attempts)

    def release_lease(self, job_id: str, lease: str) -> None:
        with self._begin_write() as changes:
            changes.release_lease(job_id, lease)

    def finish(self, job_id: str, result: JobResult, cache_key: str | None, lease: str = "") -> bool:
        """Return False, and change nothing, unless `lease` is still the job's lease."""
        stored = build_result_record(result, cache_key)
        with self._begin_write(synced=False) as changes:
            return changes.finish(job_id, stored, lease)

    def cancel(self, job_id: str) -> bool:
        """False if there is no such unfinished job."""
        with self._begin_write() as changes:
            return changes.cancel(job_id)

    def keep_draft(self, job_id: str) -> None:
        with self._begin_write() as changes:
            changes.keep_draft(job_id)

    def delete(self, job_id: str) -> None:
        with self.database.begin_exclusive() as connection:
            if not delete_job(connection, job_id, self.scope).job_count:
                raise build_job_not_found_error(job_id)
        self.on_deleted([job_id])

    def delete_oldest(self, expiry: DeletionCriteria) -> DeletionResult:
        with self.database.begin_exclusive() as connection:
            removed = delete_oldest(connection, expiry, self.scope)
        self.on_deleted(removed.job_ids)
        return removed

    def list_draft_owners(self) -> list[str | None]:
        with self._begin_read() as queries:
            return queries.list_draft_owners()

    def get_size(self) -> int:
        with self.database.begin_read() as connection:
            return compute_history_size(connection, self.scope)

    def requeue_unfinished(self) -> list[UnfinishedJob]:
        """After a restart: the jobs to do, oldest first."""
        # A server on a full disk can still answer reads, and `start` takes a job that was left running too.
        with suppress(StoreUnavailableError), self._begin_write() as changes:
            changes.requeue_running()
        with self._begin_read() as queries:
            return queries.list_unfinished()

    @contextmanager
    def open_job(self, job_id: str) -> Iterator[StoredJob]:
        with self._begin_read() as queries:
            yield StoredJob(queries, job_id)

    def get_job(self, job_id: str) -> Job:
        with self.open_job(job_id) as stored:
            return stored.get_job()

    def get_summary(self, job_id: str) -> JobSummary:
        with self.open_job(job_id) as stored:
            return stored.get_summary()

    def list_jobs(self, job_filter: JobFilter, limit: int) -> JobPage:
        with self._begin_read() as queries:
            records = queries.list_jobs(job_filter, limit + 1)
        items = [JobSummary.model_validate(vars(record)) for record in records[:limit]]
        return JobPage(items=items, next=str(records[limit - 1].number) if len(records) > limit else None)

    def get_request(self, job_id: str) -> JobRequest:
        with self.open_job(job_id) as stored:
            return stored.get_request()

    def get_source(self, job_id: str) -> bytes:
        with self.open_job(job_id) as stored:
            return stored.get_source()

    def get_ir_after_step(self, job_id: str, index: int) -> bytes:
        with self.open_job(job_id) as stored:
            return stored.get_ir_after_step(index)

    def get_artifact(self, job_id: str, index: int, kind: ArtifactKind) -> bytes:
        with self.open_job(job_id) as stored:
            return stored.get_artifact(index, kind)

    @contextmanager
    def _begin_read(self) -> Iterator[JobReader]:
        with self.database.begin_read() as connection:
            yield JobReader(connection, self.scope)

    @contextmanager
    def _begin_write(self, *, synced: bool = True) -> Iterator[JobWriter]:
        with self.database.begin_write(synced=synced) as connection:
            yield JobWriter(connection, self.scope)


def build_job_record(job_id: str, request: JobRequest, replay_of: str | None, owner: str | None) -> NewJob:
    return NewJob(
        id=job_id,
        filename=request.filename,
        pipeline=request.pipeline,
        labels=request.labels,
        source=Blob.from_content(request.source),
        request=Blob.from_content(request.model_dump_json(exclude={"source", "labels", "draft"})),
        version=get_build_version(),
        replay_of=replay_of,
        draft=request.draft,
        owner=owner,
    )


def build_result_record(result: JobResult, cache_key: str | None) -> NewResult:
    passes = {step.pass_name for step in result.steps} | {item.pass_name for item in result.diagnostics}
    return NewResult(
        failure=result.failure,
        body=Blob.from_content(result.model_dump_json()),
        blobs=result.blobs.values(),
        passes=sorted(filter(None, passes)),
        messages="\n".join(dict.fromkeys(item.message for item in result.diagnostics)),
        cache_key=cache_key if is_cacheable(result) else None,
    )
