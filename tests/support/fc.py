"""Whole Fortran programs, built by `accforge-fc` in this process, which saves loading the compiler for each."""

import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from accforge.cli.fc.main import run_driver as accforge_fc
from accforge.device.execution.gpus import has_driver_device_node
from support.fortran import run_command
from support.tools import find_llvm_tool

ACCFORGE_FC = Path(sys.executable).with_name("accforge-fc")
# An executable needs only the driver, not PyCUDA.
HAS_GPU = has_driver_device_node()
NVIDIA = pytest.param("nvidia", marks=[pytest.mark.gpu, pytest.mark.skipif(not HAS_GPU, reason="no NVIDIA GPU")])
DEVICE_PARAMETERS = (pytest.param("emulator"), pytest.param("host"), NVIDIA)
DEVICES = ("emulator", "host", "nvidia") if HAS_GPU else ("emulator", "host")


def run_fc(directory, *arguments):
    """Run `accforge-fc` in `directory` and return its exit status. The fixture `capfd` captures its output."""
    find_llvm_tool("flang")
    with chdir(directory):
        return accforge_fc([str(argument) for argument in arguments])


def build_executable(directory, *arguments, name="program"):
    """The executable made of `arguments`, which are sources, objects and flags."""
    assert run_fc(directory, *arguments, "-o", name) == 0
    return Path(directory, name)


def build_from_source(directory, text, *flags, suffix=".f90"):
    Path(directory, f"program{suffix}").write_text(text)
    return build_executable(directory, f"program{suffix}", *flags)


def run_executable(program, device, stdin=None, **variables):
    """Run `program` and return the completed process. With `device=None` the program selects the device."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("ACC_")} | variables
    if device is not None:
        env["ACC_DEVICE_TYPE"] = device
    return subprocess.run([program], input=stdin, env=env, capture_output=True, text=True, timeout=120, check=False)


def get_program_output(program, device, stdin=None, **variables):
    result = run_executable(program, device, stdin, **variables)
    assert result.returncode == 0, (
        f"status {result.returncode} on the {device}:\n{result.stdout[-2000:]}{result.stderr[:3000]}"
    )
    return result.stdout


def find_gfortran():
    return shutil.which("gfortran") or pytest.skip("gfortran is not installed")


def get_gfortran_output(directory, *arguments, stdin=None):
    """Build and run in a subdirectory, because gfortran's module files have the same names as flang's."""
    build_directory = Path(directory, "gfortran")
    build_directory.mkdir(exist_ok=True)
    resolved_arguments = [
        Path(directory, argument) if Path(directory, argument).is_file() else argument for argument in arguments
    ]
    run_command([find_gfortran(), *resolved_arguments, "-o", "program"], build_directory)
    return run_command(["./program"], build_directory, stdin)
