"""The nodes of a cluster. PostgreSQL only. All times are the database's, so the nodes' clocks need not agree."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, func, insert, select, update

from accforge.store.tables import nodes

_NOW = func.timezone("UTC", func.clock_timestamp())
# No node could send a heartbeat while the database was down.
_LAST_SEEN_AT = func.greatest(nodes.c.heartbeat_at, func.timezone("UTC", func.pg_postmaster_start_time()))
_STALLED = func.extract("epoch", _NOW - _LAST_SEEN_AT) > nodes.c.stall_seconds


@dataclass(frozen=True)
class NodeRecord:
    id: int
    description: str
    toolchain: str
    heartbeat_at: datetime


@dataclass(frozen=True)
class NodeRepository:
    connection: Connection

    def add(self, node_id: int, description: str, toolchain: str, stall_seconds: float) -> None:
        row = {"id": node_id, "description": description, "toolchain": toolchain, "stall_seconds": stall_seconds}
        self.connection.execute(insert(nodes).values(**row, heartbeat_at=_NOW))

    def record_heartbeat(self, node_id: int, description: str) -> bool:
        """Return False if the node was removed as stalled."""
        statement = update(nodes).where(nodes.c.id == node_id).values(description=description, heartbeat_at=_NOW)
        return self.connection.execute(statement).rowcount > 0

    def remove(self, node_id: int) -> None:
        self.connection.execute(delete(nodes).where(nodes.c.id == node_id))

    def remove_stalled(self) -> list[int]:
        return list(self.connection.scalars(delete(nodes).where(_STALLED).returning(nodes.c.id)))

    def list_live(self) -> list[NodeRecord]:
        """Oldest first."""
        columns = select(nodes.c.id, nodes.c.description, nodes.c.toolchain, nodes.c.heartbeat_at)
        return [NodeRecord(*row) for row in self.connection.execute(columns.where(~_STALLED).order_by(nodes.c.id))]
