"""The `openacc` module and openacc_lib.h, in a directory for flang's include path."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

from accforge.device.build.cache import get_or_build
from accforge.fortran.errors import FrontEndError
from accforge.fortran.openacc_interfaces import generate_header

# It holds only constants and interfaces, so there is no object file to link.
_MODULE = "module openacc\nimplicit none\ninclude 'openacc_lib.h'\nend module\n"


def get_module_flags(flang: str) -> tuple[str, ...]:
    """Return the flags to append to the user's. They also apply to `use, intrinsic :: openacc`."""
    directory = str(_build_module_directory(flang))
    return "-I", directory, "-fintrinsic-modules-path", directory


@cache
def _build_module_directory(flang: str) -> Path:
    """Return the directory with openacc_lib.h and this flang's openacc.mod. The first call on a machine builds it."""
    program, header = Path(shutil.which(flang) or flang).resolve(), generate_header()
    program_stat = program.stat()

    def build_module(directory: Path) -> None:
        directory.mkdir(exist_ok=True)
        (directory / "openacc_lib.h").write_text(header)
        (directory / "openacc.f90").write_text(_MODULE)
        command = [str(Path(shutil.which(flang) or flang).absolute()), "-fsyntax-only", "openacc.f90"]
        process = subprocess.run(command, cwd=directory, capture_output=True, text=True, errors="replace", check=False)
        if process.returncode != 0:
            raise FrontEndError(f"{flang} cannot compile the 'openacc' module; flang 22 can:\n{process.stderr}")

    return get_or_build(
        "openacc", (f"{program} {program_stat.st_size} {program_stat.st_mtime_ns}", _MODULE, header), build_module
    )
