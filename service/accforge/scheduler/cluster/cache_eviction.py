"""Evict the jobs that any API process deletes from this node's function cache."""

import asyncio
import logging

from accforge.executor.function_cache.cache import MemoryFunctionCache
from accforge.scheduler.cluster.maintenance import run_periodically
from accforge.store.database import Database
from accforge.store.notifications import JobNotifications

logger = logging.getLogger(__name__)


class CacheEviction:
    def __init__(self, database: Database, function_cache: MemoryFunctionCache) -> None:
        self._database = database
        self._function_cache = function_cache
        self._unchecked_job_ids: set[str] = set()
        self._reconnected = asyncio.Event()

    def on_deleted(self, job_id: str | None) -> None:
        """`job_id` is None after a reconnection, when notifications may have been lost."""
        if job_id is None:
            self._unchecked_job_ids |= self._function_cache.get_job_ids()
            self._reconnected.set()
        else:
            self._function_cache.evict_jobs([job_id])

    async def run(self, retry_seconds: float) -> None:
        await run_periodically(self.evict_missed_deletions, retry_seconds, self._reconnected)

    async def evict_missed_deletions(self) -> None:
        if job_ids := set(self._unchecked_job_ids):
            self._function_cache.evict_jobs(await asyncio.to_thread(self._find_deleted, job_ids))
            logger.debug("checked the function cache for deleted jobs", extra={"jobs": len(job_ids)})
            if not self._reconnected.is_set():  # After another reconnection, the query's result is out of date.
                self._unchecked_job_ids.clear()

    def _find_deleted(self, job_ids: set[str]) -> set[str]:
        with self._database.begin_read() as connection:
            return JobNotifications(connection).find_deleted(job_ids)
