"""What a SQLite store needs of its file system: local locks and shared memory, and permissions that keep it private."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from accforge.store.database import StoreError

LOCAL_DISK_ADVICE = "choose a --data-dir on a local disk, or use PostgreSQL with --database-url"

_MOUNT_TABLE = Path("/proc/self/mountinfo")
_NETWORK_FILE_SYSTEMS = {"nfs": "NFS", "nfs4": "NFS", "cifs": "SMB", "smb3": "SMB", "fuse.sshfs": "SSHFS"}
_SQLITE_SUFFIXES = ("", "-wal", "-shm", "-journal")
_GROUP_AND_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def prepare_store_file(file: Path) -> None:
    """Create the file if it is missing, and make it and SQLite's files beside it private. Raises StoreError.

    SQLite gives the files that it creates later the mode of this one.
    """
    check_file_system(file)
    try:
        # An existing file is not opened, since closing it would drop the locks that SQLite holds in this process.
        with suppress(FileExistsError):
            file.touch(mode=0o600, exist_ok=False)
    except OSError as error:
        raise StoreError(f"cannot open the store at {file}: {error.strerror}") from error
    for suffix in _SQLITE_SUFFIXES:
        _make_private(Path(f"{file}{suffix}"))


def check_file_system(file: Path) -> None:
    """`file` need not exist. Raises StoreError."""
    if protocol := _NETWORK_FILE_SYSTEMS.get(_find_file_system_type(file)):
        raise StoreError(
            f"cannot keep a SQLite store at {file}: it is on {protocol}, and SQLite's write-ahead log needs locks and "
            f"shared memory that a network file system does not provide; {LOCAL_DISK_ADVICE}"
        )


def _find_file_system_type(file: Path) -> str:
    with suppress(OSError):
        device = next(path for path in (file, *file.parents) if path.exists()).stat().st_dev
        for line in _MOUNT_TABLE.read_text(errors="replace").splitlines():
            mount, _, details = line.partition(" - ")
            if mount.split(" ")[2] == f"{os.major(device)}:{os.minor(device)}":
                return details.partition(" ")[0]
    return ""


def _make_private(path: Path) -> None:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or not status.st_mode & _GROUP_AND_OTHERS:
            return
        path.chmod(stat.S_IMODE(status.st_mode) & ~_GROUP_AND_OTHERS)
        if not path.stat().st_mode & _GROUP_AND_OTHERS:
            return
        cause = "its file system ignores chmod"
    except FileNotFoundError:
        return
    except OSError as error:
        cause = str(error.strerror)
    raise StoreError(f"cannot make {path} private to this user: {cause}; change its owner, or choose another store")
