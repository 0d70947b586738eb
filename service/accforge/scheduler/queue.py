"""What the API needs of a queue, whether that is one machine's or a cluster's."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import Protocol

from accforge.config import telemetry
from accforge.history.job_history import History
from accforge.jobs.models import PassInfo
from accforge.jobs.nodes import NodeInfo
from accforge.jobs.request import JobRequest
from accforge.scheduler.progress import Event
from accforge.scheduler.submission import Submission
from accforge.store.admission import KeyReusedError, QueueFullError

__all__ = ["DrainingError", "KeyReusedError", "OwnerScopedQueue", "Queue", "QueueFullError"]


class DrainingError(Exception):
    pass


class Queue(Protocol):
    """Performs no authorization. Routes access it through an `OwnerScopedQueue`."""

    passes: list[PassInfo]
    draining: bool

    async def submit(self, submission: Submission) -> str:
        """The job's id, once it is in the store."""

    async def wait(self, job_id: str, seconds: float | None) -> None:
        """Until the job is over or unknown, the time is up, or the queue has drained."""

    def iter_events(self, job_id: str) -> AsyncIterator[Event]:
        """From the job's first event, for as long as `wait` would wait. Each attempt begins with `running`."""

    async def stop_job(self, job_id: str) -> None:
        """The job has just been cancelled in the store. Stop its worker and wake its waiters."""

    async def get_unready_reason(self) -> str | None:
        """Why a job that is sent now would not be done; None if it would."""

    async def list_nodes(self) -> list[NodeInfo]:
        """The machines that do the jobs."""

    async def drain(self) -> None:
        """Set `draining`, start no more jobs, wait for running jobs up to the drain timeout, and wake the waiters."""


class OwnerScopedQueue:
    """The queue for one request, restricted to the caller's jobs."""

    def __init__(self, queue: Queue, history: History, check_may_submit: Callable[[JobRequest], None]) -> None:
        self._queue = queue
        self._history = history
        self._check_may_submit = check_may_submit
        self._submitted_job_id: str | None = None

    @property
    def passes(self) -> list[PassInfo]:
        return self._queue.passes

    async def get_unready_reason(self) -> str | None:
        return await self._queue.get_unready_reason()

    async def list_nodes(self) -> list[NodeInfo]:
        return await self._queue.list_nodes()

    async def submit(
        self, request: JobRequest, replay_of: str | None = None, idempotency_key: str | None = None
    ) -> str:
        """The job's id. Raises DrainingError, KeyReusedError and QueueFullError."""
        self._check_may_submit(request)
        if self._queue.draining:
            raise DrainingError("the server is stopping and takes no new jobs")
        submission = Submission(request, self._history.scope.owner, replay_of, idempotency_key)
        self._submitted_job_id = await self._queue.submit(submission)
        return self._submitted_job_id

    async def wait(self, job_id: str, seconds: float | None) -> None:
        if seconds != 0:
            await self._require_job(job_id)
            await self._queue.wait(job_id, seconds)

    async def iter_events(self, job_id: str) -> AsyncIterator[Event]:
        """Raises NotFoundError here, and not once the stream has begun."""
        await self._require_job(job_id)
        return self._queue.iter_events(job_id)

    async def cancel(self, job_id: str) -> None:
        # Work must not go on for a cancelled job, even if the request is cancelled between the two steps.
        await asyncio.shield(self._cancel_job(job_id))

    async def _cancel_job(self, job_id: str) -> None:
        if await asyncio.to_thread(self._history.cancel, job_id):
            telemetry.record_job_finished(job_id, "cancelled")
            await self._queue.stop_job(job_id)

    async def _require_job(self, job_id: str) -> None:
        if job_id != self._submitted_job_id:
            await asyncio.to_thread(self._history.get_summary, job_id)
