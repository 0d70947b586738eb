"""Run a job, with retries, until the store has its final status. Both queues use this."""

import asyncio
import logging
import time
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from accforge.config import logging_setup, telemetry
from accforge.executor.function_cache.cache import CacheScope, MemoryFunctionCache, current_cache_scope
from accforge.history.job_history import History, NotFoundError
from accforge.history.result_cache import compute_cache_key
from accforge.jobs.nodes import QueueName
from accforge.jobs.request import JobRequest
from accforge.jobs.result import JobResult, build_failed_result
from accforge.scheduler.workers.pool import WorkerDiedError
from accforge.store.database import StoreUnavailableError

logger = logging.getLogger(__name__)

# Returns None if the job continues on another node. Raises WorkerDiedError.
JobHandler = Callable[[JobRequest], Awaitable[JobResult | None]]

_INITIAL_BACKOFF_SECONDS, _MAX_BACKOFF_SECONDS = 0.05, 1.0
_INTERNAL_ERROR_MESSAGE = "internal error in the server; its log has the details"


async def retry_store_call[**P, T](call: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Retry a blocking call while the store is unavailable.

    It must be idempotent: a commit may succeed unacknowledged.
    """
    backoff_seconds = _INITIAL_BACKOFF_SECONDS
    while True:
        try:
            return await _await_shielded(asyncio.to_thread(call, *args, **kwargs))
        except StoreUnavailableError as error:
            if backoff_seconds == _INITIAL_BACKOFF_SECONDS:
                logger.warning("the store failed, and is tried until it works again: %s", error.orig)
        await asyncio.sleep(backoff_seconds)
        backoff_seconds = min(2 * backoff_seconds, _MAX_BACKOFF_SECONDS)


async def _await_shielded[T](call: Awaitable[T]) -> T:
    """A thread cannot be cancelled, so wait for it. Otherwise its commit could land after the cleanup that follows."""
    task = asyncio.ensure_future(call)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(task, return_exceptions=True)
        raise


@dataclass
class _Attempt:
    job_id: str
    lease: str
    started_at: float | None = None
    cache_scope: CacheScope | None = None
    is_stored: bool = False


class AttemptRunner:
    def __init__(
        self,
        history: History,
        toolchain: str,
        max_attempts: int,
        queue: QueueName = "cpu",
        function_cache: MemoryFunctionCache | None = None,
    ) -> None:
        # Once this is set, a worker's exit is attributed to the shutdown, whose signal may reach the workers too.
        self.stopping = False
        # Part of the cache key. In a cluster, the handler sets it once it knows which nodes the request needs.
        self.toolchain = toolchain
        self._history = history
        self._max_attempts = max_attempts
        self._queue = queue
        self._function_cache = function_cache

    async def run(self, job_id: str, handler: JobHandler) -> bool:
        """Take over the job's lease and run it. Return False if the job was requeued without counting the attempt.

        Cancellation stops the handler and does not count the attempt either.
        """
        logging_setup.current_job.set(job_id)
        while True:
            attempt = _Attempt(job_id, uuid.uuid4().hex)
            try:
                return await self._run_attempt(attempt, handler)
            except WorkerDiedError as error:
                logger.warning("%s", error, extra={"job_id": job_id})
                telemetry.record_job_requeued(job_id)
            except asyncio.CancelledError:
                await self._try_release_lease(attempt)
                raise
            except NotFoundError:
                return True
            except Exception:
                logger.exception("the job failed inside the server", extra={"job_id": job_id})
                await retry_store_call(
                    self._finish_attempt, attempt, build_failed_result("internal", _INTERNAL_ERROR_MESSAGE)
                )
                return True
            finally:
                # The job may have been deleted before its worker wrote to the cache.
                if self._function_cache is not None and not attempt.is_stored:
                    self._function_cache.evict_jobs([job_id])

    async def _run_attempt(self, attempt: _Attempt, handler: JobHandler) -> bool:
        if (started := await retry_store_call(self._begin_attempt, attempt)) is None:
            return True
        attempt_number, request = started
        current_cache_scope.set(attempt.cache_scope)
        try:
            result = await handler(request)
        except WorkerDiedError as error:
            if attempt_number < self._max_attempts and not self.stopping:
                raise
            result = None if self.stopping else self._build_exhausted_result(str(error))
        if result is None:
            await retry_store_call(self._history.release_lease, attempt.job_id, attempt.lease)
            return False
        await retry_store_call(self._finish_attempt, attempt, result, request)
        return True

    def _begin_attempt(self, attempt: _Attempt) -> tuple[int, JobRequest] | None:
        """The attempt is counted before the job is read, which might be what kills the process."""
        if (attempt_number := self._history.start(attempt.job_id, attempt.lease, self._max_attempts)) is None:
            return None
        if attempt_number > self._max_attempts:
            self._finish_attempt(attempt, self._build_exhausted_result("the server or its worker died during this job"))
            return None
        with self._history.open_job(attempt.job_id) as stored:
            job, request = stored.get_summary(), stored.get_request()
            attempt.cache_scope = None if job.replay_of else CacheScope(stored.owner)
        wait_time = (job.started_at or job.created_at) - job.created_at
        telemetry.record_job_started(job.id, wait_time.total_seconds(), attempt=attempt_number, queue=self._queue)
        attempt.started_at = time.monotonic()
        return attempt_number, request

    def _finish_attempt(self, attempt: _Attempt, result: JobResult, request: JobRequest | None = None) -> None:
        key = None if request is None else compute_cache_key(request, self.toolchain)
        if self._history.finish(attempt.job_id, result, key, attempt.lease):
            attempt.is_stored = True
            seconds = None if attempt.started_at is None else time.monotonic() - attempt.started_at
            telemetry.record_job_finished(attempt.job_id, result.failure or "succeeded", seconds, queue=self._queue)

    def _build_exhausted_result(self, cause: str) -> JobResult:
        return build_failed_result("internal", f"{cause}; given up after attempt {self._max_attempts}")

    async def _try_release_lease(self, attempt: _Attempt) -> None:
        try:
            await asyncio.to_thread(self._history.release_lease, attempt.job_id, attempt.lease)
        except StoreUnavailableError as error:
            logger.warning("the job could not be put back: %s", error.orig, extra={"job_id": attempt.job_id})
