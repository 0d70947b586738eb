"""The waiting jobs of one machine: round-robin across owners, FIFO within an owner."""

import asyncio
from collections import OrderedDict


class FairQueue:
    def __init__(self) -> None:
        self._queues: OrderedDict[str | None, OrderedDict[str, None]] = OrderedDict()
        self._owners: dict[str, str | None] = {}
        self._has_jobs = asyncio.Event()
        self._last_owner: str | None = None

    def put(self, job_id: str, owner: str | None, *, first: bool = False) -> None:
        owner_queue = self._queues.setdefault(owner, OrderedDict())
        owner_queue[job_id] = None
        owner_queue.move_to_end(job_id, last=not first)
        self._owners[job_id] = owner
        self._has_jobs.set()

    def discard(self, job_id: str) -> None:
        if job_id not in self._owners:
            return
        owner = self._owners.pop(job_id)
        del self._queues[owner][job_id]
        if not self._queues[owner]:
            del self._queues[owner]
        if not self._queues:
            self._has_jobs.clear()

    async def get(self) -> str:
        while not self._queues:
            await self._has_jobs.wait()
        # Sent to the back only now, so that it is also behind the owners who came while its job ran.
        if self._last_owner in self._queues:
            self._queues.move_to_end(self._last_owner)
        self._last_owner, owner_queue = next(iter(self._queues.items()))
        job_id = next(iter(owner_queue))
        self.discard(job_id)
        return job_id
