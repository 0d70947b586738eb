"""The queue of one machine. The store holds every accepted job, so a restart loses none."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from accforge.config.settings import Settings
from accforge.executor.function_cache.cache import get_shared_function_cache
from accforge.history.job_history import History
from accforge.jobs.models import PassInfo
from accforge.jobs.nodes import NodeInfo
from accforge.jobs.request import JobRequest
from accforge.jobs.result import JobResult
from accforge.scheduler.attempts import AttemptRunner
from accforge.scheduler.fair_queue import FairQueue
from accforge.scheduler.group_commit import GroupCommit
from accforge.scheduler.node_description import LocalNode
from accforge.scheduler.progress import Event, Progress
from accforge.scheduler.submission import Submission
from accforge.scheduler.workers.pool import Worker
from accforge.scheduler.workers.protocol import WorkerInfo

logger = logging.getLogger(__name__)


class LocalQueue:
    def __init__(self, history: History, settings: Settings, worker_info: WorkerInfo, workers: list[Worker]) -> None:
        self.passes: list[PassInfo] = worker_info.passes
        self.draining = False
        self._toolchain = worker_info.toolchain
        self._history = history
        self._settings = settings
        self._workers = workers
        self._attempts = AttemptRunner(
            history,
            worker_info.toolchain,
            settings.max_attempts,
            "cpu",
            get_shared_function_cache(settings.function_cache),
        )
        self._node = LocalNode(len(workers))
        self._group_commit = GroupCommit(history.database.sync)
        self._waiting = FairQueue()
        self._unfinished: dict[str, Progress] = {}
        self._running: dict[str, asyncio.Task[bool]] = {}
        # The jobs, with their owners, that were running each time the server died. Only the first is enqueued,
        # so that the job that causes the crash does not use up the attempts of the others.
        self._quarantined: OrderedDict[str, str | None] = OrderedDict()

    async def submit(self, submission: Submission) -> str:
        # A job that is stored must be enqueued, even if its request is cancelled meanwhile.
        job_id = await asyncio.shield(self._admit_submission(submission))
        if not submission.request.draft:
            await self._group_commit.wait()  # A worker may already run the job.
        return job_id

    async def wait(self, job_id: str, seconds: float | None) -> None:
        if progress := self._unfinished.get(job_id):
            with suppress(TimeoutError):
                await asyncio.wait_for(progress.finished.wait(), seconds)

    async def iter_events(self, job_id: str) -> AsyncIterator[Event]:
        if progress := self._unfinished.get(job_id):
            async for event in progress.iter_events():
                yield event

    async def stop_job(self, job_id: str) -> None:
        if task := self._running.pop(job_id, None):
            task.cancel()
        self._release_job(job_id)

    async def list_nodes(self) -> list[NodeInfo]:
        return [await asyncio.to_thread(self._node.describe, len(self._running), self.draining)]

    async def get_unready_reason(self) -> str | None:
        if self.draining:
            return "the server is draining"
        if self._history.database.is_failing:
            return "the store cannot be written"
        return "no worker can be started" if all(worker.is_broken for worker in self._workers) else None

    async def drain(self) -> None:
        self.draining = self._attempts.stopping = True
        for job_id in self._unfinished.keys() - self._running.keys():
            self._release_job(job_id)
        try:
            if self._running:
                await asyncio.wait(self._running.values(), timeout=self._settings.drain_seconds)
        finally:
            await self.stop_running()

    async def stop_running(self) -> None:
        """Requeue each running job in the store, without counting its attempt."""
        stopped = list(self._running.values())
        for task in stopped:
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*stopped, return_exceptions=True)

    async def resume_unfinished(self) -> None:
        for job in await asyncio.to_thread(self._history.requeue_unfinished):
            self._unfinished[job.id] = Progress()
            if 2 * job.attempts >= self._settings.max_attempts:
                self._quarantined[job.id] = job.owner
            else:
                self._waiting.put(job.id, job.owner)
        self._enqueue_next_quarantined()

    async def run_worker_loop(self, worker: Worker) -> None:
        while True:
            job_id = await self._waiting.get()
            if not self.draining:
                await self._run_job(job_id, worker)
            if self.draining:
                return
            await worker.ensure_running()

    async def _admit_submission(self, submission: Submission) -> str:
        # Before the commit, since from then on a repeated request or a listing can name the job.
        self._unfinished[submission.id] = Progress()
        is_enqueued = False
        try:
            admission = await asyncio.to_thread(
                submission.store, self._history, self._toolchain, self._settings.max_waiting
            )
            is_enqueued = admission.outcome == "queued" and submission.id in self._unfinished and not self.draining
            return admission.id
        finally:
            if is_enqueued:
                self._waiting.put(submission.id, submission.owner)
            else:
                self._release_job(submission.id)

    async def _run_job(self, job_id: str, worker: Worker) -> None:
        progress = self._unfinished[job_id]

        async def run_in_worker(request: JobRequest) -> JobResult:
            progress.start()
            return await worker.run_job(request, progress.add_step)

        task = self._running[job_id] = asyncio.create_task(self._attempts.run(job_id, run_in_worker))
        try:
            await asyncio.wait([task])  # Unlike `await task`, this does not raise the job's cancellation.
        finally:
            self._running.pop(job_id, None)
            self._release_job(job_id)
        if not task.cancelled() and (error := task.exception()):
            logger.error("cannot record the job's final status", exc_info=error, extra={"job_id": job_id})

    def _release_job(self, job_id: str) -> None:
        self._waiting.discard(job_id)
        if progress := self._unfinished.pop(job_id, None):
            progress.finish()
        was_enqueued = job_id == next(iter(self._quarantined), None)
        self._quarantined.pop(job_id, None)
        if was_enqueued:
            self._enqueue_next_quarantined()

    def _enqueue_next_quarantined(self) -> None:
        if self._quarantined:
            self._waiting.put(*next(iter(self._quarantined.items())), first=True)


@asynccontextmanager
async def open_local_queue(history: History, settings: Settings) -> AsyncIterator[LocalQueue]:
    """Start the workers and resume the jobs that the previous server left unfinished."""
    workers = [Worker(settings) for _ in range(settings.workers)]
    try:
        worker_infos = await asyncio.gather(*(worker.start() for worker in workers))
        queue = LocalQueue(history, settings, worker_infos[0], workers)
        await queue.resume_unfinished()
        worker_loops = [asyncio.create_task(queue.run_worker_loop(worker)) for worker in workers]
        try:
            yield queue
        finally:
            queue.draining = True
            await queue.stop_running()
            for worker_loop in worker_loops:
                worker_loop.cancel()
            await asyncio.gather(*worker_loops, return_exceptions=True)
    finally:
        await asyncio.gather(*(worker.stop() for worker in workers))
