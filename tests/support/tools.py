"""External tools and files. A test that lacks one is skipped with the reason."""

import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

from accforge.fortran.locations import strip_locations
from accforge.fortran.lowering import lower_file

ROOT = Path(__file__).resolve().parents[2]
DEBIAN_LLVM = "/usr/lib/llvm-22/bin"


def find_llvm_tool(name):
    path = shutil.which(f"{name}-22") or shutil.which(name, path=DEBIAN_LLVM)
    if path is None:
        pytest.skip(f"{name} from LLVM 22 is not installed")
    return path


def get_shared_path(*parts):
    path = ROOT.parent.joinpath("shared", *parts)
    if not path.exists():
        pytest.skip(f"{os.path.relpath(path, ROOT)} is absent")
    return path


@cache
def lower_fortran(source, *flags):
    """The HLFIR of free-form Fortran text from accforge's front end, with locations only if `flags` ask for them.

    With an `-emit-` flag it is flang's own output, without any repair.
    """
    with tempfile.TemporaryDirectory() as directory:
        (path := Path(directory, "input.f90")).write_text(source)
        if not any(flag.startswith("-emit-") for flag in flags):
            other_flags = [flag for flag in flags if flag not in ("-mmlir", "--mlir-print-debuginfo")]
            hlfir = lower_file(path, other_flags, find_llvm_tool("flang")).hlfir
            return (hlfir if "--mlir-print-debuginfo" in flags else strip_locations(hlfir)).decode()
        command = [find_llvm_tool("flang"), "-fc1", "-fopenacc", *flags, path.name, "-o", "-"]
        result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def run_fir_opt(text, *flags):
    result = subprocess.run(
        [find_llvm_tool("fir-opt"), *flags], input=text, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr[:2000]
    return result.stdout.splitlines()
