"""The schema. A change here needs a revision in migrations/."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
    column,
    false,
    table,
)


class UtcTime(TypeDecorator[datetime]):
    """SQLite keeps no time zone, so both databases hold plain UTC. A time without a zone is taken as UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC).replace(tzinfo=None) if value and value.tzinfo else value

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


# SQLite counts by itself only in a column of exactly INTEGER, which has 64 bits there.
Serial = BigInteger().with_variant(Integer(), "sqlite")
Digest = String(64)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

blobs = Table(
    "blobs",
    metadata,
    Column("digest", Digest, primary_key=True),
    Column("size", BigInteger, nullable=False),
    Column("compressed", LargeBinary, nullable=False),
)

# What a worker made. A job that the cache answered shares the result of the job that did the work.
results = Table(
    "results",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("cache_key", Digest, index=True),
    Column("failure", String(16)),
    Column("body", Digest, ForeignKey("blobs.digest"), nullable=False, index=True),
    Column("messages", Text, nullable=False),
    sqlite_autoincrement=True,
)

# The blobs that a result's body names.
result_blobs = Table(
    "result_blobs",
    metadata,
    Column("result", Serial, ForeignKey("results.number", ondelete="CASCADE"), primary_key=True),
    Column("digest", Digest, ForeignKey("blobs.digest"), primary_key=True, index=True),
)

result_passes = Table(
    "result_passes",
    metadata,
    Column("result", Serial, ForeignKey("results.number", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Index(None, "name", "result"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("id", String(32), nullable=False, unique=True),
    Column("status", String(16), nullable=False),
    Column("failure", String(16)),
    Column("cached", Boolean, nullable=False),
    Column("filename", Text, nullable=False),
    Column("pipeline", Text, nullable=False),
    Column("source", Digest, ForeignKey("blobs.digest"), nullable=False, index=True),
    Column("request", Digest, ForeignKey("blobs.digest"), nullable=False, index=True),
    Column("result", Serial, ForeignKey("results.number"), index=True),
    Column("version", Text, nullable=False),
    Column("replay_of", String(32)),
    Column("created_at", UtcTime, nullable=False, index=True),
    Column("started_at", UtcTime),
    Column("finished_at", UtcTime),
    Column("draft", Boolean, nullable=False, server_default=false()),
    Column("owner", String(32)),
    # The times that work on it began, less those that an orderly stop gave back.
    Column("attempts", Integer, nullable=False, server_default="0"),
    # Names the attempt that may finish it.
    Column("lease", String(32)),
    # A hash of the owner and the client's key, and one of the request that came with it.
    Column("idempotency_key", Digest, index=True, unique=True),
    Column("request_hash", Digest),
    Index(None, "status", "owner"),
    Index(None, "draft", "number"),
    Index(None, "status", "number"),
    Index(None, "filename", "number"),
    sqlite_autoincrement=True,
)

job_labels = Table(
    "job_labels",
    metadata,
    Column("job", Serial, ForeignKey("jobs.number", ondelete="CASCADE"), primary_key=True),
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
    Index(None, "key", "value", "job"),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("name", Text, nullable=False),
    Column("secret_hash", Digest, nullable=False),
    # Its own id, or the owner of the key that it replaces.
    Column("owner", String(32), nullable=False),
    Column("may_run", Boolean, nullable=False),
    Column("may_monitor", Boolean, nullable=False),
    Column("rate_limit", Integer),
    Column("created_at", UtcTime, nullable=False),
    Column("revoked_at", UtcTime),
)

# When the finished jobs in each run of numbers were created. Clocks jump, so the order of numbers does not tell.
job_blocks = Table(
    "job_blocks",
    metadata,
    Column("block", Serial, primary_key=True, autoincrement=False),
    Column("earliest", UtcTime, nullable=False),
    Column("latest", UtcTime, nullable=False),
)

# The living nodes of a cluster. `id` is Procrastinate's number for the node.
nodes = Table(
    "nodes",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("description", Text, nullable=False),
    Column("toolchain", Text, nullable=False),
    Column("stall_seconds", Float, nullable=False),
    Column("heartbeat_at", UtcTime, nullable=False),
)

# What the passes made of a job that now needs a GPU node.
handovers = Table(
    "handovers",
    metadata,
    Column("job", String(32), ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("packed", LargeBinary, nullable=False),
)

# The steps so far of a job that is running on a node.
live_steps = Table(
    "live_steps",
    metadata,
    Column("job", String(32), ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("step", Text, nullable=False),
)

# The terms of each finished job, by its number: an FTS5 table on SQLite, arrays under a GIN index on PostgreSQL.
# FTS5 takes its queries through a hidden column with the name of the table.
job_terms = table("job_terms", column("rowid", BigInteger), column("terms"), column("job_terms"))

UNFINISHED = jobs.c.status.in_(["queued", "running"])


def is_in_metadata(name: str | None, kind: str, _parents: object) -> bool:
    """Alembic's `include_name`. The metadata leaves out `job_terms`, FTS5's tables for it, and Procrastinate's."""
    return kind != "table" or not str(name).startswith((job_terms.name, "procrastinate_"))
