"""What an unfinished job has done so far, for any number of listeners."""

import asyncio
from collections.abc import AsyncIterator
from typing import Literal

from accforge.jobs.models import Step

Event = Literal["queued", "running"] | Step


class Progress:
    def __init__(self) -> None:
        self.finished = asyncio.Event()
        self._events: list[Event] = ["queued"]
        self._changed = asyncio.Event()

    def start(self) -> None:
        self._events.append("running")
        self._notify_listeners()

    def add_step(self, step: Step) -> None:
        self._events.append(step)
        self._notify_listeners()

    def finish(self) -> None:
        self.finished.set()
        self._notify_listeners()

    async def iter_events(self) -> AsyncIterator[Event]:
        """All events from the first, until the job is finished."""
        next_index = 0
        while next_index < len(self._events) or not self.finished.is_set():
            if next_index == len(self._events):
                await self._changed.wait()
            else:
                yield self._events[next_index]
                next_index += 1

    def _notify_listeners(self) -> None:
        self._changed.set()
        self._changed.clear()
