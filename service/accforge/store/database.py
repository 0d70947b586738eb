"""Connections and transactions, alike for SQLite and PostgreSQL."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sqlalchemy import Connection, create_engine, event, make_url
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from accforge.store.prepared import run_on_sqlite

_ADVISORY_LOCK_ID = int.from_bytes(b"accforge")
# Without these, a host that vanishes would hold a caller for as long as TCP tries, which is many minutes.
_POSTGRESQL_TIMEOUTS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "20000",
}
# A process that freezes or vanishes inside a transaction would otherwise hold its locks against the whole cluster.
_END_ABANDONED_TRANSACTIONS = """
    SELECT set_config('idle_in_transaction_session_timeout', '20s', false)
    WHERE current_setting('idle_in_transaction_session_timeout') = '0'
"""
_READ_ONLY, _PROGRAM_LIMIT_EXCEEDED = "25006", "54"  # An SQLSTATE, and a class of them.
_FAILURE_WINDOW_SECONDS = 5


class StoreError(Exception):
    """The store cannot be opened. The message is for the operator."""


class StoreUnavailableError(OperationalError):
    """The store is full or out of reach. The same transaction may succeed later."""


class Database:
    def __init__(self, url: str) -> None:
        try:
            parsed = make_url(url)
            self.is_sqlite = parsed.get_backend_name() == "sqlite"
            if parsed.drivername == "postgresql":
                parsed = parsed.set(drivername="postgresql+psycopg")
            if not self.is_sqlite and parsed.get_backend_name() != "postgresql":
                raise StoreError("the database URL must start with sqlite:// or postgresql://")
            if self.is_sqlite and parsed.database in (None, "", ":memory:"):
                raise StoreError("a SQLite URL must name a file")
            timeouts = {name: value for name, value in _POSTGRESQL_TIMEOUTS.items() if name not in parsed.query}
            self.engine = create_engine(
                parsed, pool_pre_ping=not self.is_sqlite, connect_args={} if self.is_sqlite else timeouts
            )
        except ArgumentError as error:
            raise StoreError(f"the database URL is not valid: {error}") from error
        except ValueError:  # Its message would quote the URL, which may hold a password.
            raise StoreError("the database URL is not valid: its port or a query parameter is malformed") from None
        except ImportError as error:
            raise StoreError(f"the database driver is missing ({error}); install the extra 'postgres'") from error
        event.listen(self.engine, "connect", _configure_sqlite if self.is_sqlite else _configure_postgresql)
        # SQLite has one writer at a time and makes the others sleep and retry. A lock wakes them at once.
        self._write_lock: AbstractContextManager[object] = threading.Lock() if self.is_sqlite else nullcontext()
        self._write_failed_at: float | None = None

    @cached_property
    def file(self) -> Path | None:
        """None for PostgreSQL."""
        if not self.is_sqlite:
            return None
        [name], options = self.engine.dialect.create_connect_args(self.engine.url)
        return Path(unquote(urlsplit(name).path) if options.get("uri") and name.startswith("file:") else name).resolve()

    @contextmanager
    def begin_read(self) -> Iterator[Connection]:
        """A transaction that sees one state of the store."""
        with _translate_transient_errors(), self.engine.connect() as connection:
            if self.is_sqlite:
                connection.begin()
                run_on_sqlite(connection, "BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection
            connection.commit()  # At a rollback, psycopg drops its prepared statements.

    @property
    def is_failing(self) -> bool:
        """Whether a write failed recently. The flag expires, since an unready server receives no more writes."""
        failed_at = self._write_failed_at
        return failed_at is not None and time.monotonic() - failed_at < _FAILURE_WINDOW_SECONDS

    def sync(self) -> None:
        """Wait until all commits so far are on the disk. Unlike a synced commit, this holds up no other writer."""
        if (file := self.file) is None:
            return
        try:
            # SQLite holds no lock on this file, so closing it drops none.
            with Path(f"{file}-wal").open("rb") as log:
                os.fdatasync(log.fileno())
        except FileNotFoundError:
            pass  # SQLite removes the log only once its content is safe in the main file.
        except OSError as error:
            raise StoreUnavailableError(None, None, error) from error

    def begin_write(self, *, synced: bool = True) -> AbstractContextManager[Connection]:
        """Unless `synced`, SQLite does not wait for the disk, and until `sync` a power cut may undo the commit."""
        return self._begin_locked("pg_advisory_xact_lock_shared", synced)

    def begin_exclusive(self) -> AbstractContextManager[Connection]:
        """Excludes all other writers, which could otherwise reference a blob or a result while it is deleted."""
        return self._begin_locked("pg_advisory_xact_lock", synced=True)

    @contextmanager
    def _begin_locked(self, postgresql_lock: str, synced: bool) -> Iterator[Connection]:
        with (
            self._track_write_failure(),
            _translate_transient_errors(),
            self._write_lock,
            self.engine.begin() as connection,
        ):
            if self.is_sqlite and connection.info.get("synced", True) != synced:
                connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
                connection.info["synced"] = synced
            if self.is_sqlite:
                run_on_sqlite(connection, "BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(f"SELECT {postgresql_lock}({_ADVISORY_LOCK_ID})")
            yield connection

    @contextmanager
    def _track_write_failure(self) -> Iterator[None]:
        try:
            yield
        except StoreUnavailableError:
            self._write_failed_at = time.monotonic()
            raise
        self._write_failed_at = None

    def enable_write_ahead_log(self) -> None:
        if self.is_sqlite:
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    def close(self) -> None:
        self.engine.dispose()


@contextmanager
def _translate_transient_errors() -> Iterator[None]:
    try:
        yield
    except PoolTimeoutError as error:
        raise StoreUnavailableError(None, None, error) from error
    except DBAPIError as error:
        if _is_transient(error):
            raise StoreUnavailableError(None, None, error.orig or error) from error
        raise


def _is_transient(error: DBAPIError) -> bool:
    """Both drivers also classify some statement errors as operational, and a retry does not fix those."""
    state = getattr(error.orig, "sqlstate", None) or ""
    if (
        state.startswith(_PROGRAM_LIMIT_EXCEEDED)
        or getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR
    ):
        return False
    return isinstance(error, OperationalError | InterfaceError) or error.connection_invalidated or state == _READ_ONLY


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # Left to itself, the driver begins a transaction only at the first write.
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA busy_timeout = 30000")


def _configure_postgresql(connection: DBAPIConnection, _record: object) -> None:
    connection.cursor().execute(_END_ABANDONED_TRANSACTIONS)
    connection.commit()
