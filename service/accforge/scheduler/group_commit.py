"""Group commit: one disk sync for all the jobs that arrived during the previous one."""

import asyncio
from collections.abc import Callable


class GroupCommit:
    def __init__(self, sync: Callable[[], None]) -> None:
        self._sync = sync
        self._lock = asyncio.Lock()
        self._requested_sequence = self._synced_sequence = 0

    async def wait(self) -> None:
        """Until a sync that began after this call has ended."""
        self._requested_sequence += 1
        sequence = self._requested_sequence
        async with self._lock:
            if self._synced_sequence < sequence:
                target_sequence = self._requested_sequence
                await asyncio.to_thread(self._sync)
                self._synced_sequence = target_sequence
