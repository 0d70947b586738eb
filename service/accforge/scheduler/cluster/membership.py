"""The lifecycle of a process in a cluster: as an API process, as a node, or as both."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from procrastinate.manager import get_channel_for_queues
from sqlalchemy.exc import SQLAlchemyError

from accforge.config.settings import Settings
from accforge.history.job_history import History
from accforge.jobs.nodes import NodeInfo
from accforge.scheduler.cluster.job_watcher import JobWatcher
from accforge.scheduler.cluster.listener import NotificationHandler, listen_for_notifications
from accforge.scheduler.cluster.maintenance import ClusterMaintenance
from accforge.scheduler.cluster.node import Node
from accforge.scheduler.node_description import query_worker_info
from accforge.scheduler.workers.pool import Worker
from accforge.scheduler.workers.protocol import WorkerInfo
from accforge.store.notifications import CANCEL_CHANNEL, DELETED_CHANNEL, JOBS_CHANNEL, NODES_CHANNEL

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Membership:
    worker_info: WorkerInfo
    maintenance: ClusterMaintenance
    node: Node | None


@asynccontextmanager
async def join_cluster(
    history: History, settings: Settings, info: NodeInfo | None, watcher: JobWatcher | None = None
) -> AsyncIterator[Membership]:
    """`info` makes the process a node, and `watcher` lets it subscribe to job updates."""
    maintenance, node = ClusterMaintenance(history, settings), None
    handlers: dict[str, NotificationHandler] = {NODES_CHANNEL: maintenance.on_nodes_changed}
    if watcher is not None:
        handlers[JOBS_CHANNEL] = watcher.on_job
    async with AsyncExitStack() as stack:
        if info is None:
            worker_info = await asyncio.to_thread(query_worker_info)
        else:
            workers = [Worker(settings) for _ in range(info.workers)]
            stack.push_async_callback(lambda: asyncio.gather(*(worker.stop() for worker in workers)))
            worker_info, *_ = await asyncio.gather(*(worker.start() for worker in workers))
            node = Node(history, settings, maintenance, info, worker_info.toolchain)
            stack.push_async_callback(node.leave_cluster)
            handlers |= dict.fromkeys(get_channel_for_queues(node.subqueues), node.on_entry_queued)
            handlers[CANCEL_CHANNEL] = node.on_cancel
            handlers[DELETED_CHANNEL] = node.cache_eviction.on_deleted
        await _register_with_retry(maintenance, node, settings.heartbeat_seconds)
        coroutines = [
            listen_for_notifications(history.database, handlers),
            maintenance.run(),
            *([watcher.run()] if watcher else []),
        ]
        await stack.enter_async_context(_run_in_background([*coroutines, *(node.start(workers) if node else [])]))
        if node is not None:
            stack.push_async_callback(node.drain, 0)
        yield Membership(worker_info, maintenance, node)


async def _register_with_retry(maintenance: ClusterMaintenance, node: Node | None, retry_seconds: float) -> None:
    """The store was available at startup, but may have become unavailable while the workers warmed up."""
    while True:
        try:
            if node is not None:
                await node.send_heartbeat()
            await maintenance.refresh_registry()
            return
        except SQLAlchemyError as error:
            logger.warning("cannot join the cluster yet", extra={"reason": str(error).partition("\n")[0]})
        await asyncio.sleep(retry_seconds)


@asynccontextmanager
async def _run_in_background(coroutines: Iterable[Coroutine[None, None, None]]) -> AsyncIterator[None]:
    tasks = list(map(asyncio.create_task, coroutines))
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
