"""Maintenance that every process of a cluster runs, so that no leader is needed: track the nodes, and recover abandoned
jobs.
"""

import asyncio
import logging
import math
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic

from sqlalchemy.exc import SQLAlchemyError

from accforge.config import telemetry
from accforge.config.settings import Settings
from accforge.history.job_history import History
from accforge.jobs.result import build_failed_result
from accforge.scheduler.cluster.node_registry import SUBQUEUES, NodeRegistry, Subqueue
from accforge.scheduler.cluster.queue_transactions import BATCH_SIZE, QueueTransactions

logger = logging.getLogger(__name__)


async def run_periodically(action: Callable[[], Awaitable[object]], seconds: float, wake_event: asyncio.Event) -> None:
    """Call `action` every `seconds`, or on `wake_event`, until cancelled. Consecutive failures are logged once."""
    was_failing = False
    while True:
        wake_event.clear()
        try:
            await action()
            was_failing = False
        except Exception as error:
            if not was_failing:
                log_traceback = not isinstance(error, SQLAlchemyError)
                log_fields = {"task": action.__name__, "reason": str(error).partition("\n")[0]}
                logger.warning(
                    "a task of the cluster failed and is tried again", extra=log_fields, exc_info=log_traceback
                )
            was_failing = True
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await wake_event.wait()


class ClusterMaintenance:
    def __init__(self, history: History, settings: Settings) -> None:
        self.registry = NodeRegistry()
        self._history = history
        self._transactions = QueueTransactions(history.database)
        self._settings = settings
        self._nodes_changed = asyncio.Event()
        self._refresh_lock = asyncio.Lock()
        self._failed_at = self._orphans_checked_at = -math.inf
        self._served_at = dict.fromkeys(SUBQUEUES, monotonic())

    def on_nodes_changed(self, _payload: str | None) -> None:
        self._nodes_changed.set()

    async def refresh_registry(self) -> NodeRegistry:
        async with self._refresh_lock:
            self.registry = await asyncio.to_thread(self._transactions.read_node_registry)
        return self.registry

    async def run(self) -> None:
        await run_periodically(self.run_once, self._settings.heartbeat_seconds, self._nodes_changed)

    async def run_once(self) -> None:
        try:
            await self._recover_jobs()
        except SQLAlchemyError:
            self._failed_at = monotonic()
            self._served_at = dict.fromkeys(SUBQUEUES, self._failed_at)
            raise

    async def _recover_jobs(self) -> None:
        registry, now, settings = await self.refresh_registry(), monotonic(), self._settings
        self._served_at |= {subqueue: now for subqueue in SUBQUEUES if registry.has_node_for(subqueue)}
        if now - self._orphans_checked_at > settings.stall_seconds:
            while await asyncio.to_thread(self._transactions.enqueue_orphaned_jobs) == BATCH_SIZE:
                pass
            self._orphans_checked_at = now
        # The nodes may have lost the database too, and need their time to come back.
        if now - self._failed_at > settings.stall_seconds:
            for job_id in await asyncio.to_thread(self._transactions.requeue_stalled):
                telemetry.record_job_requeued(job_id)
        for subqueue in SUBQUEUES:
            timeout = settings.node_wait_seconds if subqueue == "cpu" else settings.stall_seconds
            if (
                now - self._served_at[subqueue] > timeout
                and await asyncio.to_thread(self._clear_unserved_subqueue, subqueue) == BATCH_SIZE
            ):
                self._nodes_changed.set()

    def _clear_unserved_subqueue(self, subqueue: Subqueue) -> int:
        """Restart or fail a batch of the jobs in a subqueue that no node serves. Return the count."""
        if subqueue != "cpu":
            return self._transactions.restart_jobs(subqueue)
        seconds = self._settings.node_wait_seconds
        error_result = build_failed_result(
            "limit", f"no node has served the 'cpu' queue for {seconds:g} s; start `accforge worker`"
        )
        overdue = self._transactions.find_overdue_entries(seconds)
        for entry in overdue:
            job_id, lease = entry.job_id, uuid.uuid4().hex
            if self._history.start(job_id, lease) and self._history.finish(job_id, error_result, None, lease):
                telemetry.record_job_finished(job_id, "limit")
            self._transactions.release_entry(entry)
        return len(overdue)
