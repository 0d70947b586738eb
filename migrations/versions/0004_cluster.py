"""The tables of a cluster, and on PostgreSQL the schema of Procrastinate."""

import sqlalchemy as sa
from alembic import op

from accforge.store.procrastinate_schema import apply_procrastinate_migrations

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "nodes",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("description", sa.Text, nullable=False),
        sa.Column("toolchain", sa.Text, nullable=False),
        sa.Column("stall_seconds", sa.Float, nullable=False),
        sa.Column("heartbeat_at", sa.DateTime, nullable=False),
    )
    op.create_table("handovers", _job_column(), sa.Column("packed", sa.LargeBinary, nullable=False))
    op.create_table(
        "live_steps",
        _job_column(),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("step", sa.Text, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        _install_procrastinate()


def _job_column() -> sa.Column[str]:
    return sa.Column("job", sa.String(32), sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)


def _install_procrastinate() -> None:
    apply_procrastinate_migrations(op.get_bind(), through="03.04.00_50")
    op.execute("CREATE UNIQUE INDEX ix_tickets_job ON procrastinate_jobs ((args ->> 'job'))")
    op.execute("CREATE INDEX ix_tickets_owner ON procrastinate_jobs ((args ->> 'owner'), priority)")
