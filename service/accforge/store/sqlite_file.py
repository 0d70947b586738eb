"""A SQLite store as a file: the server's exclusive lock, and reading without side effects."""

import errno
import fcntl
import os
import sqlite3
from pathlib import Path

from sqlalchemy import Engine, NullPool, create_engine

from accforge.store.database import Database, StoreError
from accforge.store.file_system import LOCAL_DISK_ADVICE, prepare_store_file

# NFS gives EBADF for an exclusive lock on a read-only descriptor, and Lustre ENOSYS unless it is mounted with `flock`.
_NO_LOCK_ERRORS = (errno.EBADF, errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


def lock_store_file(url: str) -> None:
    """Be the one server of a SQLite store until this process ends. Raises StoreError.

    A second server would take the first one's running jobs for abandoned. The lock is on the file itself, so it holds
    under every name. Its descriptor stays open, since closing it would also drop SQLite's own locks.
    """
    if (file := Database(url).file) is None:
        return
    prepare_store_file(file)
    try:
        fcntl.flock(os.open(file, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise StoreError(f"another accforge server is using {file}; stop it, or choose another --data-dir") from None
    except OSError as error:
        if error.errno in _NO_LOCK_ERRORS:
            raise StoreError(
                f"cannot lock the store at {file} ({error.strerror}): its file system has no local locks, "
                f"as is usual on NFS and other network file systems; {LOCAL_DISK_ADVICE}"
            ) from error
        raise StoreError(f"cannot open the store at {file}: {error.strerror}") from error


def create_read_only_engine(file: Path) -> Engine:
    """An ordinary reader makes a write-ahead log, rebuilds its index, and on closing folds the log into the file."""
    return create_engine("sqlite://", creator=lambda: _connect_read_only(file.resolve()), poolclass=NullPool)


def _connect_read_only(file: Path) -> sqlite3.Connection:
    log, log_index = Path(f"{file}-wal"), Path(f"{file}-shm")
    read_only = f"{file.as_uri()}?mode=ro"
    if not log.exists() or not log.stat().st_size:
        return sqlite3.connect(f"{read_only}&immutable=1", uri=True)
    if log_index.exists():
        return sqlite3.connect(f"{read_only}&readonly_shm=1", uri=True)
    # Nobody has the store open. In this mode SQLite keeps the index of the log in memory.
    connection = sqlite3.connect(f"{read_only}&vfs=unix-none", uri=True)
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection
