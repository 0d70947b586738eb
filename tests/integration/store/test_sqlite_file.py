import shutil
import sqlite3
from contextlib import closing

import pytest

from accforge.store.database import StoreError
from accforge.store.migrate import open_database
from accforge.store.sqlite_file import lock_store_file


def read_files(directory):
    return {file.name: file.read_bytes() for file in directory.iterdir()}


@pytest.mark.parametrize("left_behind", [[], ["-wal"], ["-wal", "-shm"]])
def test_newer_store_is_unmodified_with_any_wal_state(tmp_path, left_behind):
    live, copy = tmp_path / "live.db", tmp_path / "copy"
    copy.mkdir()
    open_database(f"sqlite:///{live}").close()
    with closing(sqlite3.connect(live, isolation_level=None)) as newer:
        newer.execute("UPDATE alembic_version SET version_num = '9999'")
        if not left_behind:
            newer.execute("PRAGMA wal_checkpoint")
        for suffix in ["", *left_behind]:
            shutil.copy(f"{live}{suffix}", copy)
    before = read_files(copy)
    with pytest.raises(StoreError, match=r"written by a newer accforge \(schema 9999\)"):
        open_database(f"sqlite:///{copy}/live.db")
    assert read_files(copy) == before


def test_store_lock_covers_all_path_aliases(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lock_store_file(f"sqlite:///{tmp_path}/a.db")
    (tmp_path / "soft.db").symlink_to("a.db")
    (tmp_path / "hard.db").hardlink_to("a.db")
    for name in ("a.db", "soft.db", "hard.db", f"../{tmp_path.name}/a.db", "file:a.db?uri=true&mode=rw"):
        with pytest.raises(StoreError, match="another accforge server is using"):
            lock_store_file(f"sqlite+pysqlite:///{name}")
    lock_store_file("sqlite:///beside.db")


def test_commit_is_synchronous_by_default(tmp_path):
    with closing(open_database(f"sqlite:///{tmp_path}/a.db")) as database:
        levels = []
        for synced in (True, False, True):
            with database.begin_write(synced=synced) as connection:
                levels.append(connection.exec_driver_sql("PRAGMA synchronous").scalar())
    full, normal = 2, 1
    assert levels == [full, normal, full]
