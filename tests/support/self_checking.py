"""Self-checking Fortran programs: each is one file, or a directory whose files compile in name order.

The comment line `! flags: ...` adds compiler flags, and `! devices: ...` restricts the devices.
"""

import re
import shlex
from dataclasses import dataclass

SUFFIXES = (".f90", ".F90", ".f", ".F")


@dataclass(frozen=True)
class Program:
    name: str
    compiler_arguments: tuple[str, ...]
    devices: tuple[str, ...]


def find_programs(directory):
    return [_read_program(path) for path in sorted(directory.iterdir()) if path.is_dir() or path.suffix in SUFFIXES]


def _read_program(path):
    sources = sorted(file for file in path.iterdir() if file.suffix in SUFFIXES) if path.is_dir() else [path]
    text = "\n".join(source.read_text() for source in sources)
    options = dict(re.findall(r"^! (flags|devices): (.*)", text, re.MULTILINE))
    arguments = ("-O2", f"-I{sources[0].parent}", *shlex.split(options.get("flags", "")), *map(str, sources))
    return Program(path.stem, arguments, tuple(options.get("devices", "emulator host nvidia").split()))
