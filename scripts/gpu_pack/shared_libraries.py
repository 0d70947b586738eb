"""Bundle the shared libraries that a GPU machine may lack."""

import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

# The GPU machine's own copies of these must be used: its C library and its compilers depend on them.
_SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|rt|util|pthread|gcc_s|stdc\+\+)\.so")


def copy_shared_libraries(binaries: Iterable[Path], output_directory: Path) -> None:
    output_directory.mkdir(exist_ok=True)
    listing = subprocess.check_output(["ldd", *binaries], text=True)
    for name, path in set(re.findall(r"(\S+) => (/.+) \(", listing)):
        if not _SYSTEM_LIBRARY.match(name):
            shutil.copyfile(path, output_directory / name)
