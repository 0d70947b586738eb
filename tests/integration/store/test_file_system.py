import errno
import os
import re
import stat
from contextlib import closing

import pytest

from accforge.cli.commands.doctor.store import check_store
from accforge.config.settings import Settings
from accforge.store import file_system
from accforge.store.database import StoreError
from accforge.store.keys import KeyRepository
from accforge.store.location import build_sqlite_url
from accforge.store.migrate import open_database
from accforge.store.sqlite_file import lock_store_file

PRIVATE_FILES = {"accforge.db": 0o600, "accforge.db-wal": 0o600, "accforge.db-shm": 0o600}


@pytest.fixture(autouse=True)
def permissive_umask():
    previous = os.umask(0)
    yield
    os.umask(previous)


def get_modes(directory):
    return {file.name: stat.S_IMODE(file.stat().st_mode) for file in directory.iterdir()}


@pytest.mark.parametrize("as_server", [True, False])
def test_a_new_store_is_private_in_a_public_directory(tmp_path, as_server):
    tmp_path.chmod(0o755)
    if as_server:
        lock_store_file(build_sqlite_url(tmp_path))
    with closing(open_database(build_sqlite_url(tmp_path))):
        assert get_modes(tmp_path) == PRIVATE_FILES
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o755


def test_a_readable_store_becomes_private(tmp_path):
    with closing(open_database(build_sqlite_url(tmp_path))) as first:
        key, _ = KeyRepository(first).create("old")
        for file in tmp_path.iterdir():
            file.chmod(0o644)
        with closing(open_database(build_sqlite_url(tmp_path))) as second:
            assert (get_modes(tmp_path), KeyRepository(second).list_all()) == (PRIVATE_FILES, [key])


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_a_readable_store_of_another_user_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tmp_path.chmod(0o777)
    file = tmp_path / "accforge.db"
    file.touch(0o666)
    os.seteuid(54321)
    try:
        with pytest.raises(StoreError, match=r"cannot make accforge\.db private to this user: Operation not permitted"):
            file_system.prepare_store_file(file.relative_to(tmp_path))
    finally:
        os.seteuid(0)


def test_a_store_on_nfs_is_refused_with_the_cause(tmp_path, monkeypatch):
    """Mounting NFS needs a kernel module and a server, so this changes the types in a copy of the mount table."""
    mount_table, data_dir = tmp_path / "mountinfo", tmp_path / "data"
    mount_table.write_text(re.sub(r" - \S+", " - nfs4", file_system._MOUNT_TABLE.read_text()))
    monkeypatch.setattr(file_system, "_MOUNT_TABLE", mount_table)
    data_dir.mkdir()
    for open_store in (lock_store_file, open_database):
        with pytest.raises(StoreError, match=r"it is on NFS.*--data-dir on a local disk"):
            open_store(build_sqlite_url(data_dir))
    assert "it is on NFS" in check_store(Settings(data_dir=data_dir)).detail
    assert get_modes(data_dir) == {}


@pytest.mark.parametrize("code", [errno.EBADF, errno.ENOLCK, errno.ENOSYS])
def test_a_file_system_without_locks_is_refused_with_the_cause(tmp_path, monkeypatch, code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("fcntl.flock", fail)
    with pytest.raises(StoreError, match=r"has no local locks.*--data-dir on a local disk"):
        lock_store_file(build_sqlite_url(tmp_path))
