"""The version and build hash of accforge."""

import hashlib
from functools import cache
from pathlib import Path

import accforge


def get_build_version() -> str:
    """The release and the build, as in `0.1.0+3fa9c1d2`."""
    return f"{accforge.__version__}+{compute_code_hash()[:8]}"


@cache
def compute_code_hash() -> str:
    """A hash, because a checkout changes while its version number stays."""
    root = Path(accforge.__file__).parent
    digest = hashlib.sha256()
    for path in sorted(root.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(bytes(path.relative_to(root)) + b"\0" + path.read_bytes())
    return digest.hexdigest()
