"""Delete expired drafts, and the history that is too old or too large. Unfinished jobs are never touched."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

from accforge.config.settings import Settings
from accforge.history.job_history import History
from accforge.jobs.retention import Pruned, PruneRequest
from accforge.store.removal import DeletionCriteria, DeletionResult

logger = logging.getLogger(__name__)

_PAUSE_RATIO = 0.25


class Pruner:
    def __init__(self, history: History, lock: asyncio.Lock | None = None) -> None:
        self._history = history
        # Two prunings that both counted the excess before either had deleted it would delete it twice.
        self._lock = lock or asyncio.Lock()

    def scope_to_owner(self, owner: str | None) -> Pruner:
        return Pruner(self._history.scope_to_owner(owner), self._lock)

    async def prune(self, limits: PruneRequest) -> Pruned:
        async with self._lock:
            deleted_count = await self._delete_older(limits.older_than)
            size = await asyncio.to_thread(self._history.get_size)
            while limits.max_size is not None and size > limits.max_size:
                removed = await self._delete_batch(DeletionCriteria(bytes_to_free=size - limits.max_size))
                if not removed.job_count:
                    break
                deleted_count, size = deleted_count + removed.job_count, size - removed.size
        return Pruned(deleted=deleted_count, size=max(size, 0))

    async def apply_retention(self, settings: Settings) -> None:
        async with self._lock:
            await self._delete_all(
                DeletionCriteria(only_drafts=True, created_before=_compute_cutoff(settings.draft_age))
            )
            for owner in await asyncio.to_thread(self._history.list_draft_owners):
                await self.scope_to_owner(owner)._delete_all(
                    DeletionCriteria(only_drafts=True, keep_newest=settings.max_drafts)
                )
            await self._delete_older(settings.prune_age)
        if settings.prune_size is not None:
            await self.prune(PruneRequest(max_size=settings.prune_size))

    async def apply_retention_periodically(self, settings: Settings) -> None:
        while True:
            try:
                await self.apply_retention(settings)
            except Exception:
                logger.exception("pruning the history failed; the next round tries again")
            await asyncio.sleep(settings.prune_seconds)

    async def _delete_older(self, age: timedelta | None) -> int:
        return 0 if age is None else await self._delete_all(DeletionCriteria(created_before=_compute_cutoff(age)))

    async def _delete_all(self, criteria: DeletionCriteria) -> int:
        deleted_count = 0
        while count := (await self._delete_batch(criteria)).job_count:
            deleted_count += count
        return deleted_count

    async def _delete_batch(self, criteria: DeletionCriteria) -> DeletionResult:
        """One small transaction, then a pause in which new jobs have the store to themselves."""
        started = time.monotonic()
        removed = await asyncio.to_thread(self._history.delete_oldest, criteria)
        await asyncio.sleep(_PAUSE_RATIO * (time.monotonic() - started))
        return removed


@asynccontextmanager
async def run_background_pruner(history: History, settings: Settings) -> AsyncIterator[Pruner]:
    """Prune immediately, and then every `settings.prune_seconds`."""
    pruner = Pruner(history)
    task = asyncio.create_task(pruner.apply_retention_periodically(settings))
    try:
        yield pruner
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


def _compute_cutoff(age: timedelta) -> datetime:
    return datetime.now(UTC) - age
