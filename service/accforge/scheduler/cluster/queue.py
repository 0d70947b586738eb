"""The `Queue` implementation for a cluster."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from sqlalchemy import Connection

from accforge.config.settings import Settings
from accforge.history.job_history import History
from accforge.jobs.nodes import NodeInfo
from accforge.scheduler.cluster.job_watcher import JobWatcher
from accforge.scheduler.cluster.membership import Membership, join_cluster
from accforge.scheduler.cluster.queue_entries import QueueEntries
from accforge.scheduler.cluster.queue_transactions import QueueTransactions
from accforge.scheduler.node_description import describe_local_node
from accforge.scheduler.progress import Event
from accforge.scheduler.submission import Submission
from accforge.store.database import StoreUnavailableError


class ClusterQueue:
    def __init__(self, history: History, settings: Settings, member: Membership, watcher: JobWatcher) -> None:
        self.passes = member.worker_info.passes
        self.draining = False
        self._history = history
        self._settings = settings
        self._membership = member
        self._watcher = watcher

    async def submit(self, submission: Submission) -> str:
        def enqueue(connection: Connection) -> None:
            QueueEntries(connection).add(submission.id, submission.owner)

        registry = self._membership.maintenance.registry
        toolchain = registry.get_request_toolchain(
            submission.request, registry.get_toolchain("cpu") or self._membership.worker_info.toolchain
        )
        admission = await asyncio.to_thread(
            submission.store, self._history, toolchain, self._settings.max_waiting, enqueue
        )
        return admission.id

    async def wait(self, job_id: str, seconds: float | None) -> None:
        with self._watcher.subscribe(job_id) as subscription, suppress(TimeoutError):
            await asyncio.wait_for(subscription.progress.finished.wait(), seconds)

    async def iter_events(self, job_id: str) -> AsyncIterator[Event]:
        with self._watcher.subscribe(job_id, with_steps=True) as subscription:
            await subscription.first_read.wait()
            if not subscription.progress.finished.is_set():
                async for event in subscription.progress.iter_events():
                    yield event

    async def stop_job(self, job_id: str) -> None:
        # The cancellation is stored. Without this hint, the node finds it at its next heartbeat.
        with suppress(StoreUnavailableError):
            await asyncio.to_thread(QueueTransactions(self._history.database).remove_cancelled_job, job_id)

    async def drain(self) -> None:
        self.draining = True
        if node := self._membership.node:
            await node.drain(self._settings.drain_seconds)
        self._watcher.release_waiters()

    async def get_unready_reason(self) -> str | None:
        if self.draining:
            return "the server is draining"
        if self._history.database.is_failing:
            return "the store cannot be written"
        return None if self._membership.maintenance.registry.has_node_for("cpu") else "no node serves the cpu queue"

    async def list_nodes(self) -> list[NodeInfo]:
        return [member.info for member in (await self._membership.maintenance.refresh_registry()).nodes]


@asynccontextmanager
async def open_cluster_queue(history: History, settings: Settings) -> AsyncIterator[ClusterQueue]:
    """With workers, the process is a node too."""
    info = await asyncio.to_thread(describe_local_node, settings.queues, settings.workers) if settings.workers else None
    watcher = JobWatcher(history.database, settings.heartbeat_seconds)
    async with join_cluster(history, settings, info, watcher) as member:
        yield ClusterQueue(history, settings, member, watcher)
