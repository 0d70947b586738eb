"""A cluster node: workers that dequeue entries, and a heartbeat."""

import asyncio
import logging
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import monotonic

from sqlalchemy.exc import SQLAlchemyError

from accforge.config.settings import Settings
from accforge.executor.function_cache.cache import get_shared_function_cache
from accforge.history.job_history import History
from accforge.jobs.nodes import NodeInfo
from accforge.scheduler.cluster.cache_eviction import CacheEviction
from accforge.scheduler.cluster.maintenance import ClusterMaintenance, run_periodically
from accforge.scheduler.cluster.node_registry import get_subqueues
from accforge.scheduler.cluster.queue_entries import QueueEntry
from accforge.scheduler.cluster.queue_transactions import QueueTransactions
from accforge.scheduler.cluster.stage import Stage
from accforge.scheduler.workers.pool import Worker

logger = logging.getLogger(__name__)

_STOP_TIMEOUT_SECONDS = 5


class Node:
    def __init__(
        self, history: History, settings: Settings, maintenance: ClusterMaintenance, info: NodeInfo, toolchain: str
    ) -> None:
        self.subqueues = get_subqueues(info)
        self.draining = False
        self.cache_eviction = CacheEviction(history.database, get_shared_function_cache(settings.function_cache))
        self._transactions = QueueTransactions(history.database)
        self._settings = settings
        self._maintenance = maintenance
        self._info = info
        self._toolchain = toolchain
        self._id: int | None = None
        self._last_heartbeat_at = 0.0
        self._stages: dict[int, Stage] = {}
        self._workers: Sequence[Worker] = ()
        self._worker_loops: list[asyncio.Task[None]] = []
        # A thread of its own, so that a busy API in this process does not make the node look dead.
        self._heartbeat_executor = ThreadPoolExecutor(1, "heartbeat")
        self._heartbeat_lock, self._dequeue_lock, self._stages_lock = asyncio.Lock(), asyncio.Lock(), asyncio.Lock()
        self._work_available, self._heartbeat_requested, self._reconcile_requested = (
            asyncio.Event(),
            asyncio.Event(),
            asyncio.Event(),
        )

    def start(self, workers: Sequence[Worker]) -> list[Coroutine[None, None, None]]:
        """Return the coroutines that must run while the node is in the cluster."""
        self._workers = workers
        self._worker_loops = [asyncio.create_task(self._run_worker_loop(worker)) for worker in workers]
        seconds = self._settings.heartbeat_seconds
        return [
            run_periodically(self.send_heartbeat, seconds, self._heartbeat_requested),
            run_periodically(self.reconcile_entries, seconds, self._reconcile_requested),
            self.cache_eviction.run(seconds),
        ]

    def on_entry_queued(self, _payload: str | None) -> None:
        self._work_available.set()

    def on_cancel(self, job_id: str | None) -> None:
        if job_id is None:
            self._heartbeat_requested.set()
            self._reconcile_requested.set()
        for stage in self._stages.values():
            if stage.entry.job_id == job_id:
                stage.stop()

    async def get_unready_reason(self) -> str | None:
        if self.draining:
            return "the node is draining"
        if monotonic() - self._last_heartbeat_at > self._settings.stall_seconds:
            return "the node's heartbeat does not reach the store"
        return "no worker can be started" if all(worker.is_broken for worker in self._workers) else None

    async def send_heartbeat(self) -> None:
        async with self._heartbeat_lock:
            info = self._info.model_copy(update={"running": len(self._stages), "draining": self.draining})
            heartbeat_args = self._id, info, self._toolchain, self._settings.stall_seconds
            node = await asyncio.get_running_loop().run_in_executor(
                self._heartbeat_executor, self._transactions.record_heartbeat, *heartbeat_args
            )
            if self._id not in (None, node):
                logger.warning("this node was taken for dead, and has joined again", extra={"node": node})
                self._reconcile_requested.set()
            self._id, self._last_heartbeat_at = node, monotonic()

    async def reconcile_entries(self) -> None:
        """Recover from missed notifications, and from a dequeue whose commit was not acknowledged."""
        assert self._id is not None
        self._work_available.set()
        async with self._stages_lock:
            local_stages = dict(self._stages)
            stored_entries = await asyncio.to_thread(self._transactions.get_node_entries, self._id)
        for entry_id, stage in local_stages.items():
            if stage.is_in_worker and not (entry_id in stored_entries and stored_entries[entry_id][1]):
                stage.stop()
        for entry_id in stored_entries.keys() - local_stages.keys():
            await asyncio.to_thread(self._transactions.release_entry, stored_entries[entry_id][0])

    async def drain(self, seconds: float) -> None:
        """Jobs that do not finish within `seconds` are requeued, and their attempt is not counted."""
        self.draining = True
        self._heartbeat_requested.set()
        self._work_available.set()
        for stage in self._stages.values():
            stage.attempts.stopping = True
        await asyncio.wait(self._worker_loops, timeout=seconds)
        for stage in self._stages.values():
            stage.stop()
        await asyncio.wait(self._worker_loops, timeout=_STOP_TIMEOUT_SECONDS)
        for worker_loop in self._worker_loops:
            worker_loop.cancel()
        await asyncio.wait(self._worker_loops)

    async def leave_cluster(self) -> None:
        """Call after the heartbeat has stopped.

        If the store is unavailable, other nodes detect the missing heartbeat.
        """
        await asyncio.to_thread(self._heartbeat_executor.shutdown)
        if self._id is not None:
            with suppress(SQLAlchemyError):
                await asyncio.to_thread(self._transactions.remove_node, self._id)

    async def _run_worker_loop(self, worker: Worker) -> None:
        while stage := await self._wait_for_stage(worker):
            try:
                await stage.wait_and_release()
            except Exception:
                logger.exception("cannot release the job's queue entry", extra={"job_id": stage.entry.job_id})
            finally:
                del self._stages[stage.entry.id]
            if not self.draining:
                await worker.ensure_running()

    async def _wait_for_stage(self, worker: Worker) -> Stage | None:
        """One idle worker polls for all, so that a notification costs one query.

        Return None once the node is draining.
        """
        async with self._dequeue_lock:
            while not self.draining:
                self._work_available.clear()
                async with self._stages_lock:
                    if entry := await self._dequeue_entry():
                        stage = Stage(
                            entry, worker, self._toolchain, self._transactions, self._maintenance, self._settings
                        )
                        self._stages[entry.id] = stage
                        if self.draining:
                            stage.stop()
                        return stage
                await self._work_available.wait()
        return None

    async def _dequeue_entry(self) -> QueueEntry | None:
        assert self._id is not None
        try:
            return await asyncio.to_thread(self._transactions.dequeue_entry, self.subqueues, self._id)
        except SQLAlchemyError as error:
            logger.debug("cannot dequeue an entry", extra={"reason": type(error).__name__})
            return None
