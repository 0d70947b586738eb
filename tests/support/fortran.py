"""The Fortran programs in tests/integration/fortran."""

import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from support.tools import ROOT, find_llvm_tool

LOCATIONS = ("-mmlir", "--mlir-print-debuginfo")
_DIRECTORY = ROOT / "tests" / "integration" / "fortran"
_PATHS = {
    path.stem: path for directory in (_DIRECTORY, _DIRECTORY / "programs") for path in sorted(directory.glob("*.f90"))
}
PROGRAMS = [name for name, path in _PATHS.items() if path.parent == _DIRECTORY]
# Each is a subroutine of its own name with the arguments (n, x, y, k).
KERNEL_PROGRAMS = [name for name in PROGRAMS if not name.startswith("host_")]
SCIENCE_PROGRAMS = [name for name, path in _PATHS.items() if path.parent != _DIRECTORY]
_MAIN = """
program main
  integer :: k({count}), which
  real(8) :: x({count}), y({count})
  read *, which, x, y, k
  {calls}
  print '(es26.17e3)', x, y, real(k, 8)
end program
"""


def read_program(name):
    return _PATHS[name].read_text()


def generate_inputs(count):
    random = np.random.default_rng(5)
    return [random.uniform(-4, 4, count), random.uniform(-4, 4, count), np.arange(-11, count - 11, dtype=np.int32)]


def run_command(command, directory, stdin=None):
    result = subprocess.run(command, cwd=directory, input=stdin, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr[:3000]
    return result.stdout


@cache
def get_flang_output(names, count):
    """For each program, built without OpenACC: the values of x, y and k, and what it printed."""
    calls = "\n".join(f"if (which == {index}) call {name}({count}, x, y, k)" for index, name in enumerate(names))
    numbers = "\n".join(repr(number) for array in generate_inputs(count) for number in array.tolist())
    results = {}
    with TemporaryDirectory() as directory:
        Path(directory, "main.f90").write_text(
            "".join(map(read_program, names)) + _MAIN.format(calls=calls, count=count)
        )
        run_command([find_llvm_tool("flang"), "main.f90", "-o", "main"], directory)
        for index, name in enumerate(names):
            lines = run_command(["./main"], directory, f"{index}\n{numbers}").splitlines()
            results[name] = np.array(lines[-3 * count :], float), "\n".join(lines[: -3 * count])
    return results
