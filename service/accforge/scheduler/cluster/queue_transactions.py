"""The transactions that keep queue entries and jobs consistent. Each is blocking and idempotent."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event

from sqlalchemy import func, select

from accforge.history.job_history import History, build_result_record
from accforge.jobs.nodes import NodeInfo
from accforge.jobs.result import JobResult
from accforge.scheduler.cluster.node_registry import NodeRegistry, Subqueue
from accforge.scheduler.cluster.queue_entries import QueueEntries, QueueEntry
from accforge.store.database import Database
from accforge.store.job_writer import JobWriter
from accforge.store.nodes import NodeRepository
from accforge.store.notifications import CANCEL_CHANNEL, JOBS_CHANNEL, NODES_CHANNEL, JobNotifications

BATCH_SIZE = 200
_MAINTENANCE_LOCK = int.from_bytes(b"upkeep")


@dataclass(frozen=True)
class StageTransfer:
    """The transfer of a job to its second stage."""

    subqueue: Subqueue
    payload: bytes
    # The choices of the first stage: see `QueueEntry.args`.
    stage_args: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class QueueEntryHistory(History):
    """The history for the node that owns `entry`. Finishing the job also deletes the entry and notifies the waiters."""

    entry: QueueEntry
    entry_finished: Event = field(default_factory=Event)

    def finish(self, job_id: str, result: JobResult, cache_key: str | None, lease: str = "") -> bool:
        result_record = build_result_record(result, cache_key)
        with self.database.begin_write() as connection:
            entries = QueueEntries(connection)
            if not (entries.lock(self.entry) and JobWriter(connection).finish(job_id, result_record, lease)):
                return False
            entries.finish(self.entry)
            JobNotifications(connection).clear_job_state(job_id)
        self.entry_finished.set()
        return True


@dataclass(frozen=True)
class QueueTransactions:
    database: Database

    def read_node_registry(self) -> NodeRegistry:
        with self.database.begin_read() as connection:
            return NodeRegistry.from_records(NodeRepository(connection).list_live())

    def record_heartbeat(self, node_id: int | None, info: NodeInfo, toolchain: str, stall_seconds: float) -> int:
        """Return the node's id, which is new if it had none or was removed as stalled.

        Takes none of the store's locks.
        """
        with self.database.engine.begin() as connection:
            nodes, should_notify = NodeRepository(connection), info.draining
            if node_id is None or not nodes.record_heartbeat(node_id, info.model_dump_json()):
                node_id, should_notify = QueueEntries(connection).register_node(), True
                nodes.add(node_id, info.model_dump_json(), toolchain, stall_seconds)
            if should_notify:
                JobNotifications(connection).notify(NODES_CHANNEL)
            return node_id

    def remove_node(self, node_id: int) -> None:
        with self._begin_write() as (entries, notifications):
            NodeRepository(notifications.connection).remove(node_id)
            entries.unregister_node(node_id)
            notifications.notify(NODES_CHANNEL)

    def dequeue_entry(self, subqueues: Iterable[Subqueue], node_id: int) -> QueueEntry | None:
        with self._begin_write() as (entries, notifications):
            # Starting the job commits synchronously. After a crash before that, the entry is available again.
            notifications.connection.exec_driver_sql("SET LOCAL synchronous_commit = off")
            return entries.dequeue(subqueues, node_id)

    def get_node_entries(self, node_id: int) -> dict[int, tuple[QueueEntry, bool]]:
        """The node's entries by id, each with whether its job is unfinished."""
        with self.database.begin_read() as connection:
            node_entries = QueueEntries(connection).list_by_node(node_id)
            unfinished = JobNotifications(connection).find_unfinished([entry.job_id for entry in node_entries])
        return {entry.id: (entry, entry.job_id in unfinished) for entry in node_entries}

    def get_first_stage_result(self, job_id: str) -> bytes | None:
        with self.database.begin_read() as connection:
            return JobNotifications(connection).get_first_stage_result(job_id)

    def add_steps(self, job_id: str, first_index: int, steps: Sequence[str]) -> None:
        with self._begin_write() as (_, notifications):
            notifications.add_steps(job_id, first_index, steps)

    def release_entry(self, entry: QueueEntry, transfer: StageTransfer | None = None) -> None:
        """Delete the entry if its job has finished. Otherwise requeue the job, or move it to its second stage."""
        with self._begin_write() as (entries, notifications):
            if not entries.lock(entry):
                return
            if not notifications.requeue_job(entry.job_id):
                entries.finish(entry)
                notifications.clear_job_state(entry.job_id)
            elif transfer is None:
                entries.move(entry, entry.subqueue)
            else:
                notifications.store_first_stage_result(entry.job_id, transfer.payload)
                entries.move(entry, transfer.subqueue, **transfer.stage_args)

    def remove_cancelled_job(self, job_id: str) -> None:
        """Delete the entry of a cancelled job, and notify the nodes."""
        with self._begin_write() as (entries, notifications):
            if entry := entries.lock_by_job_id(job_id):
                entries.finish(entry)
            notifications.clear_job_state(job_id)
            notifications.notify(CANCEL_CHANNEL, job_id)

    def requeue_stalled(self) -> list[str]:
        """Remove the nodes whose heartbeat has timed out, and requeue their jobs. Each loses one attempt."""
        requeued: list[str] = []
        with self._begin_write() as (entries, notifications):
            if not _try_lock_maintenance(notifications):
                return requeued
            for node_id in NodeRepository(notifications.connection).remove_stalled():
                entries.unregister_node(node_id)
                notifications.notify(NODES_CHANNEL)
            for entry in filter(entries.lock, entries.list_stalled()):
                if notifications.requeue_job(entry.job_id):
                    entries.move(entry, entry.subqueue, stalls=entry.stall_count + 1)
                    requeued.append(entry.job_id)
                else:
                    entries.finish(entry)
                    notifications.clear_job_state(entry.job_id)
        return requeued

    def restart_jobs(self, subqueue: Subqueue) -> int:
        """Move a batch of the queue's jobs back to their first stage, which routes them again. Return the count."""
        with self._begin_write() as (entries, notifications):
            waiting = entries.lock_waiting(subqueue, 0, BATCH_SIZE)
            for entry in waiting:
                notifications.clear_job_state(entry.job_id)
                entries.move(entry, "cpu")
        return len(waiting)

    def find_overdue_entries(self, seconds: float) -> list[QueueEntry]:
        """A batch of the entries that have waited `seconds` for their first stage."""
        with self._begin_write() as (entries, _):
            return entries.lock_waiting("cpu", seconds, BATCH_SIZE)

    def enqueue_orphaned_jobs(self) -> int:
        """Enqueue a batch of the unfinished jobs that an older version left without an entry. Return the count."""
        with self._begin_write() as (entries, notifications):
            orphaned_jobs = entries.find_orphaned_jobs(BATCH_SIZE) if _try_lock_maintenance(notifications) else []
            for job_id, owner in orphaned_jobs:
                if notifications.requeue_job(job_id):
                    entries.add(job_id, owner)
                    notifications.notify(JOBS_CHANNEL, job_id)
        return len(orphaned_jobs)

    @contextmanager
    def _begin_write(self) -> Iterator[tuple[QueueEntries, JobNotifications]]:
        with self.database.begin_write() as connection:
            yield QueueEntries(connection), JobNotifications(connection)


def _try_lock_maintenance(notifications: JobNotifications) -> bool:
    return bool(notifications.connection.scalar(select(func.pg_try_advisory_xact_lock(_MAINTENANCE_LOCK))))
