"""The schema of Procrastinate 3.12, and an empty result cache."""

from alembic import op

from accforge.store.procrastinate_schema import apply_procrastinate_migrations

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    # Up to revision 0004, a result could depend on the worker's earlier jobs. Each job keeps its own result.
    op.execute("UPDATE results SET cache_key = NULL WHERE cache_key IS NOT NULL")
    if op.get_bind().dialect.name == "postgresql":
        apply_procrastinate_migrations(op.get_bind(), after="03.04.00_50", through="03.12.00_51")
