"""Read the queue statistics for probes and scrapes, which need a response even when the store hangs."""

import asyncio
import logging
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy.exc import SQLAlchemyError

from accforge.scheduler.cluster.monitoring_server import PROBE_TIMEOUT_SECONDS
from accforge.store.database import Database
from accforge.store.queue_stats import QueueStats, read_queue_stats

logger = logging.getLogger(__name__)


class StoreProbe:
    """Callers share the query that is under way, so a store that hangs holds one thread however many ask."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._pending_query: asyncio.Task[QueueStats | None] | None = None

    async def get_stats(self) -> QueueStats | None:
        """None if the store fails or is too slow."""
        if self._pending_query is None or self._pending_query.done():
            self._pending_query = asyncio.create_task(asyncio.to_thread(self._query_stats))
        query = self._pending_query
        await asyncio.wait([query], timeout=PROBE_TIMEOUT_SECONDS)
        return query.result() if query.done() else None

    def _query_stats(self) -> QueueStats | None:
        try:
            return read_queue_stats(self._database)
        except SQLAlchemyError as error:
            logger.warning("the store does not answer", extra={"reason": str(error).partition("\n")[0]})
            return None


async def _get_store_probe(request: Request) -> StoreProbe:
    probe: StoreProbe = request.app.state.store_probe
    return probe


StoreProbeDep = Annotated[StoreProbe, Depends(_get_store_probe)]
