"""Jobs, their results and their blobs."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
DIGEST = sa.String(64)

INDEXES = {
    "results": [["cache_key"], ["body"]],
    "result_blobs": [["digest"]],
    "result_passes": [["name", "result"]],
    "jobs": [["source"], ["request"], ["result"], ["created_at"], ["status", "number"], ["filename", "number"]],
    "job_labels": [["key", "value", "job"]],
}


def upgrade() -> None:
    op.create_table(
        "blobs",
        sa.Column("digest", DIGEST, primary_key=True),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("compressed", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "results",
        sa.Column("number", SERIAL, primary_key=True),
        sa.Column("cache_key", DIGEST),
        sa.Column("failure", sa.String(16)),
        sa.Column("body", DIGEST, sa.ForeignKey("blobs.digest"), nullable=False),
        sa.Column("messages", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "result_blobs",
        sa.Column("result", SERIAL, sa.ForeignKey("results.number", ondelete="CASCADE"), primary_key=True),
        sa.Column("digest", DIGEST, sa.ForeignKey("blobs.digest"), primary_key=True),
    )
    op.create_table(
        "result_passes",
        sa.Column("result", SERIAL, sa.ForeignKey("results.number", ondelete="CASCADE"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
    )
    op.create_table(
        "jobs",
        sa.Column("number", SERIAL, primary_key=True),
        sa.Column("id", sa.String(32), nullable=False, unique=True),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("failure", sa.String(16)),
        sa.Column("cached", sa.Boolean, nullable=False),
        sa.Column("filename", sa.Text, nullable=False),
        sa.Column("pipeline", sa.Text, nullable=False),
        sa.Column("source", DIGEST, sa.ForeignKey("blobs.digest"), nullable=False),
        sa.Column("request", DIGEST, sa.ForeignKey("blobs.digest"), nullable=False),
        sa.Column("result", SERIAL, sa.ForeignKey("results.number")),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("replay_of", sa.String(32)),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("started_at", sa.DateTime),
        sa.Column("finished_at", sa.DateTime),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "job_labels",
        sa.Column("job", SERIAL, sa.ForeignKey("jobs.number", ondelete="CASCADE"), primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
    for table, indexes in INDEXES.items():
        for columns in indexes:
            op.create_index(f"ix_{table}_{'_'.join(columns)}", table, columns)
