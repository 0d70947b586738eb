"""A per-machine cache of build artifacts, shared by all processes."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path


def get_or_build(name: str, key_parts: Iterable[bytes | str], build: Callable[[Path], object]) -> Path:
    """Return the cached file or directory, which `build` creates at the path that it is given.

    Concurrent callers block.
    """
    digest = hashlib.sha256()
    for part in key_parts:
        digest.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    name_path = Path(name)
    artifact = _get_cache_directory() / f"{name_path.stem}-{digest.hexdigest()[:16]}{name_path.suffix}"
    if artifact.exists():
        return artifact
    with artifact.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not artifact.exists():
            partial_path = artifact.with_suffix(".unfinished")
            if partial_path.is_dir():
                shutil.rmtree(partial_path)
            partial_path.unlink(missing_ok=True)
            build(partial_path)
            partial_path.rename(artifact)
    return artifact


def _get_cache_directory() -> Path:
    try:
        directory = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "accforge")
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(directory, os.W_OK):
            return directory
    except OSError, RuntimeError:
        pass  # a service account may have no home
    return _create_temporary_cache_directory()


@cache
def _create_temporary_cache_directory() -> Path:
    return Path(tempfile.mkdtemp(prefix="accforge-cache-"))
