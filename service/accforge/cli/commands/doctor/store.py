"""Checks of the settings, and of the store that they name."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from pydantic import ByteSize

from accforge.cli.commands.doctor.finding import Finding, create_broken_finding, create_ok_finding
from accforge.config.settings import Settings
from accforge.store.database import StoreError
from accforge.store.file_system import check_file_system
from accforge.store.location import build_sqlite_url
from accforge.store.schema_state import SchemaState, read_schema_state

_MIN_FREE_SPACE = ByteSize(64 << 20)


def check_store(settings: Settings) -> Finding:
    try:
        state = read_schema_state(settings.database_url or build_sqlite_url(settings.data_dir))
    except StoreError as error:
        return create_broken_finding(
            str(error), "check --database-url or --data-dir, the password, and that the database is running"
        )
    if state.is_newer:
        detail = (
            f"{state.location} has schema {state.current_revision}, from a newer accforge; this one has "
            f"{state.head_revision}"
        )
        return create_broken_finding(detail, "upgrade accforge, or restore a backup from this version")
    if state.file and (finding := _check_sqlite_file(state.file)):
        return finding
    return create_ok_finding(f"{state.location}, {_describe_schema(state)}")


def _describe_schema(state: SchemaState) -> str:
    if state.current_revision == state.head_revision:
        return f"schema {state.current_revision}"
    change = (
        f"schema {state.current_revision}; upgraded to {state.head_revision}"
        if state.current_revision
        else "empty; made"
    )
    return f"{change} by `accforge migrate` or the next start"


def _check_sqlite_file(file: Path) -> Finding | None:
    try:
        check_file_system(file)
    except StoreError as error:
        return create_broken_finding(str(error), "move accforge.db, and accforge.db-wal if it exists, to a local disk")
    directory = next(parent for parent in file.parents if parent.exists())
    for path in (directory, file):
        if path.exists() and not os.access(path, os.W_OK):
            return create_broken_finding(f"{path} cannot be written", "change its owner, or choose another --data-dir")
    if not directory.is_dir():
        return create_broken_finding(f"{directory} is not a directory", "choose another --data-dir")
    if (free := ByteSize(shutil.disk_usage(directory).free)) < _MIN_FREE_SPACE:
        return create_broken_finding(
            f"only {free.human_readable()} are free in {directory}", "free some space; see `accforge jobs prune`"
        )
    with closing(sqlite3.connect(":memory:")) as connection:
        if ("ENABLE_FTS5",) not in connection.execute("PRAGMA compile_options"):
            return create_broken_finding(
                f"SQLite {sqlite3.sqlite_version} lacks FTS5", "use a Python whose SQLite has it"
            )
    return None
