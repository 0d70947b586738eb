"""Track jobs that run in other processes.

A notification triggers a read of one job, and all are polled periodically.
"""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic

from accforge.jobs.models import Step
from accforge.scheduler.cluster.maintenance import run_periodically
from accforge.scheduler.progress import Progress
from accforge.store.database import Database
from accforge.store.notifications import JobNotifications, JobState


@dataclass
class JobSubscription:
    progress: Progress = field(default_factory=Progress)
    first_read: asyncio.Event = field(default_factory=asyncio.Event)
    subscriber_count: int = 0
    has_started: bool = False
    # The number of steps in `progress`; None while no subscriber needs steps.
    step_count: int | None = None

    def update(self, state: JobState | None, steps: Sequence[str]) -> None:
        if not self.has_started and (steps or (state and state.has_started)):
            self.has_started = True
            self.progress.start()
        for step in steps:
            self.progress.add_step(Step.model_validate_json(step))
            self.step_count = (self.step_count or 0) + 1
        if state is None or state.is_finished:
            self.progress.finish()
        self.first_read.set()


class JobWatcher:
    def __init__(self, database: Database, poll_seconds: float) -> None:
        self._database = database
        self._poll_seconds = poll_seconds
        self._subscriptions: dict[str, JobSubscription] = {}
        self._stale_job_ids: set[str] = set()
        self._wake_event = asyncio.Event()
        self._polled_at = monotonic()
        self._is_closed = False

    @contextmanager
    def subscribe(self, job_id: str, with_steps: bool = False) -> Iterator[JobSubscription]:
        subscription = self._subscriptions.setdefault(job_id, JobSubscription())
        subscription.subscriber_count += 1
        if with_steps and subscription.step_count is None:
            subscription.step_count = 0
        if self._is_closed:
            subscription.update(None, [])
        self.on_job(job_id)
        try:
            yield subscription
        finally:
            subscription.subscriber_count -= 1
            if not subscription.subscriber_count:
                del self._subscriptions[job_id]

    def on_job(self, job_id: str | None) -> None:
        if job_id is None or job_id in self._subscriptions:
            self._stale_job_ids.update(self._subscriptions if job_id is None else [job_id])
            self._wake_event.set()

    def release_waiters(self) -> None:
        """Wake all waiters, which then get the job's current state."""
        self._is_closed = True
        for subscription in self._subscriptions.values():
            subscription.update(None, [])

    async def run(self) -> None:
        await run_periodically(self.read_jobs, self._poll_seconds, self._wake_event)

    async def read_jobs(self) -> None:
        if monotonic() - self._polled_at >= self._poll_seconds:
            self._polled_at = monotonic()
            self._stale_job_ids.update(self._subscriptions)
        stale = {job_id: self._subscriptions[job_id] for job_id in self._stale_job_ids if job_id in self._subscriptions}
        self._stale_job_ids.clear()
        if stale:
            states, steps = await asyncio.to_thread(
                self._read_updates, {job_id: job_subscription.step_count for job_id, job_subscription in stale.items()}
            )
            for job_id, subscription in stale.items():
                subscription.update(states.get(job_id), steps.get(job_id, []))

    def _read_updates(
        self, first_indices: Mapping[str, int | None]
    ) -> tuple[dict[str, JobState], dict[str, list[str]]]:
        with self._database.begin_read() as connection:
            notifications = JobNotifications(connection)
            steps = {
                job_id: notifications.get_steps(job_id, first_index)
                for job_id, first_index in first_indices.items()
                if first_index is not None
            }
            return notifications.get_states(list(first_indices)), steps
