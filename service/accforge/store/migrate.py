"""Bring a store up to this version's schema."""

from contextlib import suppress
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from accforge.store.database import Database, StoreError
from accforge.store.file_system import prepare_store_file
from accforge.store.search_index import SearchIndex
from accforge.store.sqlite_file import create_read_only_engine


def open_database(url: str) -> Database:
    """Raises StoreError, and then has lost nothing."""
    database = Database(url)
    try:
        upgrade_schema(database, "head")
        _index_older_jobs(database)
    except StoreError:
        database.close()
        raise
    except DBAPIError as error:
        database.close()
        raise StoreError(f"cannot open the store at {database.engine.url}: {error.orig}") from error
    return database


def upgrade_schema(database: Database, revision: str) -> None:
    config = Config()
    config.set_main_option("script_location", str(get_migrations_directory()).replace("%", "%%"))
    known_revisions = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if database.file is not None:
        prepare_store_file(database.file)
        # A file that needs recovery cannot be read this way, and is left to the next check.
        with suppress(DBAPIError, OSError), create_read_only_engine(database.file).connect() as connection:
            _reject_newer_schema(database, connection, known_revisions)
    with database.begin_read() as connection:
        _reject_newer_schema(database, connection, known_revisions)
    database.enable_write_ahead_log()
    with database.begin_exclusive() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, revision)


def _reject_newer_schema(database: Database, connection: Connection, known_revisions: set[str]) -> None:
    if unknown := set(MigrationContext.configure(connection).get_current_heads()) - known_revisions:
        raise StoreError(
            f"the store at {database.engine.url} was written by a newer accforge (schema {min(unknown)}); "
            "upgrade accforge or choose another store"
        )


def _index_older_jobs(database: Database) -> None:
    """Use one transaction for each block, so that an interrupted startup resumes where it stopped."""
    while True:
        with database.begin_exclusive() as connection:
            if not SearchIndex(connection).index_next_block():
                return


def get_migrations_directory() -> Path:
    """A wheel carries a copy of the checkout's migrations/."""
    package_directory = Path(__file__).resolve().parent
    return (
        package_directory / "migrations"
        if (package_directory / "migrations").is_dir()
        else package_directory.parents[2] / "migrations"
    )
