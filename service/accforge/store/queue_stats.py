"""Queue statistics over all owners. Only counts and times leave this module."""

from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import func, select

from accforge.store.database import Database
from accforge.store.tables import UNFINISHED, jobs


@dataclass(frozen=True)
class QueueStats:
    queued: int
    running: int
    longest_wait_seconds: float
    read_only: bool
    """True on a PostgreSQL standby."""


def read_queue_stats(database: Database) -> QueueStats:
    by_status = select(jobs.c.status, func.count(), func.min(jobs.c.created_at)).where(UNFINISHED)
    with database.begin_read() as connection:
        rows = connection.execute(by_status.group_by(jobs.c.status)).all()
        read_only = not database.is_sqlite and connection.exec_driver_sql("SHOW transaction_read_only").scalar() == "on"
    counts = {status: count for status, count, _ in rows}
    waits = [(datetime.now(UTC) - oldest).total_seconds() for status, _, oldest in rows if status == "queued"]
    return QueueStats(counts.get("queued", 0), counts.get("running", 0), max([0.0, *waits]), read_only)
