"""The process of `accforge worker`."""

import asyncio
import gc
import os
import signal
from contextlib import closing

import uvloop

from accforge.config import logging_setup
from accforge.config.settings import Settings
from accforge.history.job_history import History
from accforge.jobs.nodes import NodeInfo
from accforge.scheduler.cluster.membership import join_cluster
from accforge.scheduler.cluster.monitoring_server import serve_monitor
from accforge.store.migrate import open_database


def run_node(url: str, settings: Settings, info: NodeInfo) -> None:
    """Until SIGTERM or SIGINT. Raises StoreError and MonitorError."""
    os.environ["PYTHONSAFEPATH"] = "1"  # Or the workers would import from the working directory first.
    logging_setup.configure_logging(settings.log_format, settings.log_level)
    with closing(open_database(url)) as database:
        uvloop.run(_serve_until_signal(History(database), settings, info))


async def _serve_until_signal(history: History, settings: Settings, info: NodeInfo) -> None:
    async with join_cluster(history, settings, info) as member:
        assert member.node is not None
        signal_received = asyncio.Event()
        for signal_number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(signal_number, signal_received.set)
        async with serve_monitor(settings, member.node.get_unready_reason):
            gc.freeze()
            print(f"accforge worker is ready (queues: {','.join(info.queues)}; workers: {info.workers})", flush=True)
            await signal_received.wait()
            signal_received.clear()
            # A second signal cuts the drain short.
            exit_tasks = map(asyncio.create_task, [member.node.drain(settings.drain_seconds), signal_received.wait()])
            await asyncio.wait(list(exit_tasks), return_when=asyncio.FIRST_COMPLETED)
