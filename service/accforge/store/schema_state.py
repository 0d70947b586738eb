"""Read a store's schema revision without modifying the store or its directory."""

from dataclasses import dataclass
from pathlib import Path

from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from accforge.store.database import Database, StoreError
from accforge.store.migrate import get_migrations_directory
from accforge.store.sqlite_file import create_read_only_engine

_CONNECT_TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class SchemaState:
    location: str
    """The store's file, or its URL without a password."""
    file: Path | None
    current_revision: str | None
    """None for an empty store."""
    known_revisions: tuple[str, ...]
    """This version's revisions, newest first."""

    @property
    def head_revision(self) -> str:
        return self.known_revisions[0]

    @property
    def is_newer(self) -> bool:
        return self.current_revision is not None and self.current_revision not in self.known_revisions


def read_schema_state(url: str) -> SchemaState:
    """Raises StoreError."""
    database = Database(url)
    parsed_url = database.engine.url
    known_revisions = tuple(script.revision for script in ScriptDirectory(get_migrations_directory()).walk_revisions())
    file = database.file
    location = str(file or parsed_url.set(drivername="postgresql").difference_update_query(["password", "sslpassword"]))
    try:
        if file and not file.exists():
            return SchemaState(location, file, None, known_revisions)
        with (create_read_only_engine(file) if file else _create_postgresql_engine(parsed_url)).connect() as connection:
            heads = MigrationContext.configure(connection).get_current_heads()
    except OSError as error:
        raise StoreError(f"cannot read the store at {location}: {error.strerror}") from error
    except DBAPIError as error:
        raise StoreError(f"cannot read the store at {location}: {str(error.orig).splitlines()[0]}") from error
    return SchemaState(location, file, max(heads, default=None), known_revisions)


def _create_postgresql_engine(url: URL) -> Engine:
    return create_engine(url, poolclass=NullPool, connect_args={"connect_timeout": _CONNECT_TIMEOUT_SECONDS})
