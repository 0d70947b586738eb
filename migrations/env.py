"""Alembic's entry point. The service lends its connection; the `alembic` command takes ACCFORGE_DATABASE_URL."""

import os

from alembic import context
from sqlalchemy import Connection

from accforge.store.database import Database
from accforge.store.file_system import prepare_store_file
from accforge.store.tables import is_in_metadata, metadata


def migrate(connection: Connection) -> None:
    context.configure(connection, target_metadata=metadata, include_name=is_in_metadata, render_as_batch=True)
    context.run_migrations()


if lent := context.config.attributes.get("connection"):
    migrate(lent)
else:
    database = Database(os.environ["ACCFORGE_DATABASE_URL"])
    if database.file is not None:
        prepare_store_file(database.file)
    with database.begin_write() as own:
        migrate(own)
