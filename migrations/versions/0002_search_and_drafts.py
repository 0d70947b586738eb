"""Drafts, and the search index. The server fills the index when it opens the store."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("draft", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_index("ix_jobs_draft_number", "jobs", ["draft", "number"])
    op.create_table(
        "job_blocks",
        sa.Column("block", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True, autoincrement=False),
        sa.Column("earliest", sa.DateTime, nullable=False),
        sa.Column("latest", sa.DateTime, nullable=False),
    )
    if op.get_bind().dialect.name == "sqlite":
        op.execute("CREATE VIRTUAL TABLE job_terms USING fts5(terms, tokenize=ascii, detail=none, columnsize=0)")
        return
    op.create_table(
        "job_terms",
        sa.Column("rowid", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("terms", postgresql.ARRAY(sa.Integer), nullable=False),
    )
    # Every search reads the whole list of pending entries, so it is kept short (in KiB).
    short_list = {"gin_pending_list_limit": 256}
    op.create_index("ix_job_terms_terms", "job_terms", ["terms"], postgresql_using="gin", postgresql_with=short_list)
