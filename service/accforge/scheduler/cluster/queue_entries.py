"""Procrastinate's queue, inside a transaction of the store. Each unfinished job has one entry.

Procrastinate's own worker is not used: it stops when it loses the database, and it would finish an entry that has moved
to another node meanwhile.
"""

from collections.abc import Coroutine, Iterable
from dataclasses import dataclass
from typing import Any, cast

from procrastinate import jobs as procrastinate_jobs
from procrastinate.connector import BaseConnector
from procrastinate.manager import JobManager
from psycopg.types.json import Jsonb
from sqlalchemy import Connection, text

from accforge.jobs.nodes import QueueName
from accforge.scheduler.cluster.node_registry import Subqueue

_OWNER_LOCKS = int.from_bytes(b"turn")
_INFINITE_SECONDS = 1e9
_QUARANTINE_STALL_COUNT = 2

# Round-robin scheduling: an entry's priority is minus its round. An owner has one job in each round.
_NEXT_ROUND = text("""
    SELECT least(
        coalesce((SELECT max(priority) FROM procrastinate_jobs WHERE status = 'todo'), 0),
        (SELECT greatest(min(priority), -2147483647) - 1 FROM procrastinate_jobs
         WHERE args ->> 'owner' = :owner AND status = 'todo' HAVING min(priority) IS NOT NULL))
""")
_SELECT_ENTRIES = "SELECT id, queue_name, priority, args FROM procrastinate_jobs"
_WAITING_SINCE = "(SELECT max(at) FROM procrastinate_events WHERE job_id = procrastinate_jobs.id)"


@dataclass(frozen=True)
class QueueEntry:
    id: int
    subqueue: Subqueue
    priority: int
    # `job`, `owner` and `stalls`; for a second stage also the `compiler`, `device` and `tools` of the first.
    args: dict[str, Any]

    @property
    def job_id(self) -> str:
        return str(self.args["job"])

    @property
    def queue(self) -> QueueName:
        return "cpu" if self.subqueue == "cpu" else "gpu"

    @property
    def stall_count(self) -> int:
        """The number of nodes that died while they owned this entry."""
        return int(self.args.get("stalls", 0))


class QueueEntries:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._manager = JobManager(_StoreConnector(connection))

    def add(self, job_id: str, owner: str | None) -> None:
        parameters = {"locks": _OWNER_LOCKS, "owner": owner or ""}
        self._connection.execute(text("SELECT pg_advisory_xact_lock(:locks, hashtext(:owner))"), parameters)
        self._defer_job("cpu", self._connection.scalar(_NEXT_ROUND, parameters), {"job": job_id, "owner": owner or ""})

    def move(self, entry: QueueEntry, subqueue: Subqueue, **args: str | int) -> None:
        """Replace the entry with one in the same round.

        The new id fences off the old owner, and the insert wakes nodes.
        """
        self.finish(entry)
        self._defer_job(subqueue, entry.priority, entry.args | args)

    def dequeue(self, subqueues: Iterable[Subqueue], node_id: int) -> QueueEntry | None:
        job = _run_synchronously(self._manager.fetch_job(list(subqueues), node_id))
        return None if job is None else _to_queue_entry(job)

    def finish(self, entry: QueueEntry) -> None:
        """Deletes it and its events, so no finished rows pile up."""
        _run_synchronously(
            self._manager.finish_job_by_id_async(entry.id, procrastinate_jobs.Status.SUCCEEDED, delete_job=True)
        )

    def lock(self, entry: QueueEntry) -> bool:
        """False if the entry was finished or moved. Lock an entry before its job, to avoid deadlocks."""
        return bool(self._select_entries("id = :id FOR UPDATE", id=entry.id))

    def lock_by_job_id(self, job_id: str) -> QueueEntry | None:
        return next(iter(self._select_entries("args ->> 'job' = :job FOR UPDATE", job=job_id)), None)

    def list_by_node(self, node_id: int) -> list[QueueEntry]:
        return self._select_entries("worker_id = :node AND status = 'doing'", node=node_id)

    def list_stalled(self) -> list[QueueEntry]:
        """The entries whose node has been unregistered."""
        return list(
            map(
                _to_queue_entry,
                _run_synchronously(self._manager.get_stalled_jobs(seconds_since_heartbeat=_INFINITE_SECONDS)),
            )
        )

    def lock_waiting(self, subqueue: Subqueue, seconds: float, limit: int) -> list[QueueEntry]:
        condition = (
            f"queue_name = :subqueue AND status = 'todo' AND {_WAITING_SINCE} < now() - make_interval(secs => :age)"
        )
        return self._select_entries(
            f"{condition} LIMIT :limit FOR UPDATE SKIP LOCKED", subqueue=subqueue, age=seconds, limit=limit
        )

    def find_orphaned_jobs(self, limit: int) -> list[tuple[str, str | None]]:
        """Ids and owners of the unfinished jobs that a version without this queue left, oldest first."""
        query = text("""
            SELECT id, owner FROM jobs WHERE status IN ('queued', 'running')
            AND NOT EXISTS (SELECT FROM procrastinate_jobs WHERE args ->> 'job' = jobs.id) ORDER BY number LIMIT :limit
        """)
        return [(job_id, owner) for job_id, owner in self._connection.execute(query, {"limit": limit})]

    def register_node(self) -> int:
        return _run_synchronously(self._manager.register_worker())

    def unregister_node(self, node_id: int) -> None:
        _run_synchronously(self._manager.unregister_worker(node_id))

    def _defer_job(self, subqueue: Subqueue, priority: int, args: dict[str, Any]) -> None:
        # One quarantined job runs at a time, so that a job that kills its nodes does not use up the attempts of others.
        lock = f"suspects of {subqueue}" if args.get("stalls", 0) >= _QUARANTINE_STALL_COUNT else None
        job = procrastinate_jobs.Job(
            queue=subqueue, priority=priority, task_name="job", task_kwargs=args, lock=lock, queueing_lock=None
        )
        self._manager.defer_job(job)

    def _select_entries(self, condition: str, **values: object) -> list[QueueEntry]:
        return [
            QueueEntry(*row) for row in self._connection.execute(text(f"{_SELECT_ENTRIES} WHERE {condition}"), values)
        ]


class _StoreConnector(BaseConnector):
    """Runs Procrastinate's queries on the store's connection. Its coroutines block and never suspend."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def get_sync_connector(self) -> BaseConnector:
        return self

    def execute_query_all(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        values = {name: _wrap_jsonb(value) for name, value in arguments.items()}
        return [dict(row) for row in self._connection.exec_driver_sql(query, values).mappings()]

    async def execute_query_all_async(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        return self.execute_query_all(query, **arguments)

    async def execute_query_one_async(self, query: str, **arguments: Any) -> dict[str, Any]:
        return self.execute_query_all(query, **arguments)[0]

    async def execute_query_async(self, query: str, **arguments: Any) -> None:
        self.execute_query_all(query, **arguments)


def _wrap_jsonb(value: object) -> object:
    if isinstance(value, list):
        return list(map(_wrap_jsonb, value))
    if isinstance(value, tuple):
        return tuple(map(_wrap_jsonb, value))
    return Jsonb(value) if isinstance(value, dict) else value


def _run_synchronously[T](coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as stop_iteration:
        return cast(T, stop_iteration.value)
    raise RuntimeError("a Procrastinate coroutine suspended, but the store's connector is synchronous")


def _to_queue_entry(job: procrastinate_jobs.Job) -> QueueEntry:
    assert job.id is not None
    return QueueEntry(job.id, cast(Subqueue, job.queue), job.priority, job.task_kwargs)
