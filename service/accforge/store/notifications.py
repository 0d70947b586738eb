"""The notifications and intermediate state that a cluster's processes share about an unfinished job.

PostgreSQL only.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import ARRAY, Connection, String, any_, delete, func, literal, select, update
from sqlalchemy.dialects.postgresql import insert

from accforge.store.tables import UNFINISHED, handovers, jobs, live_steps

# A payload is a job's id, or empty. The tables say the same, so a notification that is lost only costs time.
JOBS_CHANNEL = "accforge_jobs"
CANCEL_CHANNEL = "accforge_cancel"
DELETED_CHANNEL = "accforge_deleted"
NODES_CHANNEL = "accforge_nodes"


@dataclass(frozen=True)
class JobState:
    has_started: bool
    is_finished: bool


@dataclass(frozen=True)
class JobNotifications:
    connection: Connection

    def notify(self, channel: str, payload: str = "") -> None:
        self.connection.execute(select(func.pg_notify(channel, payload)))

    def get_states(self, job_ids: Collection[str]) -> dict[str, JobState]:
        query = select(jobs.c.id, jobs.c.started_at.is_not(None), ~UNFINISHED).where(jobs.c.id.in_(job_ids))
        return {job_id: JobState(*state) for job_id, *state in self.connection.execute(query)}

    def find_unfinished(self, job_ids: Collection[str]) -> set[str]:
        return {job_id for job_id, state in self.get_states(job_ids).items() if not state.is_finished}

    def find_deleted(self, job_ids: Collection[str]) -> set[str]:
        """The ids are one array parameter, since a statement takes at most 65,535 parameters."""
        query = select(jobs.c.id).where(jobs.c.id == any_(literal(list(job_ids), ARRAY(String))))
        return set(job_ids).difference(self.connection.scalars(query))

    def requeue_job(self, job_id: str) -> bool:
        """Requeue the job and revoke its lease. Return False if it has finished."""
        queued = {"status": "queued", "started_at": None, "lease": None}
        return self.connection.execute(update(jobs).where(jobs.c.id == job_id, UNFINISHED), queued).rowcount > 0

    def add_steps(self, job_id: str, first_index: int, steps: Sequence[str]) -> None:
        """A later attempt makes the same steps again, and listeners get each once."""
        running = select(jobs.c.id).where(jobs.c.id == job_id, jobs.c.status == "running").with_for_update(read=True)
        if self.connection.scalar(running):
            # One statement. executemany uses a pipeline, in which PostgreSQL does not count a frozen client as idle.
            positions = func.generate_series(first_index, first_index + len(steps) - 1)
            rows = select(literal(job_id), positions, func.unnest(literal(list(steps), ARRAY(String))))
            columns = ["job", "position", "step"]
            self.connection.execute(insert(live_steps).from_select(columns, rows).on_conflict_do_nothing())
            self.notify(JOBS_CHANNEL, job_id)

    def get_steps(self, job_id: str, first_index: int) -> list[str]:
        query = select(live_steps.c.step).where(live_steps.c.job == job_id, live_steps.c.position >= first_index)
        return list(self.connection.scalars(query.order_by(live_steps.c.position)))

    def store_first_stage_result(self, job_id: str, payload: bytes) -> None:
        self.connection.execute(insert(handovers), {"job": job_id, "packed": payload})

    def get_first_stage_result(self, job_id: str) -> bytes | None:
        payload: bytes | None = self.connection.scalar(select(handovers.c.packed).where(handovers.c.job == job_id))
        return payload

    def clear_job_state(self, job_id: str) -> None:
        """Delete the job's intermediate state and notify its subscribers.

        One statement, since it runs for every job.
        """
        deletes = (delete(table).where(table.c.job == job_id).cte() for table in (handovers, live_steps))
        self.connection.execute(select(func.pg_notify(JOBS_CHANNEL, job_id)).add_cte(*deletes))
