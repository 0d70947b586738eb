"""The tests behind the rows of docs/users/openacc.md."""

import re
import subprocess

import numpy as np
import pytest

from support.fortran import LOCATIONS
from support.run import run_expecting_failure, run_program
from support.tools import ROOT, find_llvm_tool, lower_fortran

DIRECTIVES = (ROOT / "tests" / "integration" / "fortran" / "openacc" / "directives.f90").read_text()
CHECKS = re.findall(r"function check_(\w+)", DIRECTIVES)
FIRST_LINE = 5
BODY = """subroutine body(n, a)
  integer :: n, a(n), i, j
  logical :: flag
  flag = n > 0
{}
end subroutine
"""
LOOPS = "do j = 1, n\ndo i = 1, n\na(i) = j\nend do\nend do"
# The code, and then the kind, the line within that code and the message of the error.
REFUSED = {
    "absent": ("!$acc serial present(a)\na(1) = 1\n!$acc end serial", "runtime", 1, "'a' is not present"),
    "tile_and_collapse": (f"!$acc parallel loop tile(2, 2) collapse(2)\n{LOOPS}", "unsupported", 1, "tile"),
    "other_device": ("!$acc set device_num(3)", "runtime", 1, "device"),
    "library": ("call acc_copyin(a)", "unsupported", 1, "acc_copyin"),
}
# The code, and what flang says.
NOT_LOWERED = {
    "concurrent_locality": (
        "!$acc parallel loop\ndo concurrent (i = 1:n) local(j)\nj = i\nend do",
        "not yet implemented",
    ),
    "branch_out": ("!$acc serial\nif (flag) return\n!$acc end serial", "not allowed"),
}


@pytest.fixture(scope="module")
def ran():
    calls = "".join(f"a = 1; ok({number}) = check_{name}(a)\n" for number, name in enumerate(CHECKS, 1))
    entry = f"subroutine checks(ok)\nuse directives\nlogical :: ok(*)\ninteger :: a(n)\n{calls}end\n"
    return run_program(
        lower_fortran(DIRECTIVES + entry, *LOCATIONS), "_QPchecks", [np.zeros(len(CHECKS), bool)], seed=1
    )


@pytest.mark.parametrize("name", CHECKS)
def test_runs(ran, name):
    assert ran.args[0][CHECKS.index(name)]


@pytest.mark.parametrize(
    ("name", "grid", "block"), [("launch_sizes", (3, 1, 1), (64, 2, 1)), ("gang_dimensions", (2, 3, 1), None)]
)
def test_launch_has_the_sizes_of_its_clauses(ran, name, grid, block):
    (launch,) = (launch for launch in ran.launches if f"check_{name}" in launch.kernel)
    assert tuple(launch.grid) == grid
    assert block in (None, tuple(launch.block))


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    code, kind, line, message = REFUSED[name]
    failure, error = run_expecting_failure(lower_fortran(BODY.format(code), *LOCATIONS), "_QPbody", [2, [0, 0]])
    assert (failure, error.line) == (kind, FIRST_LINE - 1 + line)
    assert message in error.message


@pytest.mark.parametrize("name", NOT_LOWERED)
def test_flang_stops(name, tmp_path):
    code, message = NOT_LOWERED[name]
    (tmp_path / "body.f90").write_text(BODY.format(code))
    command = [find_llvm_tool("flang"), "-fc1", "-fopenacc", "-emit-hlfir", "body.f90"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode != 0
    assert message in result.stderr


def test_the_mask_of_do_concurrent_selects_iterations():
    loop = "!$acc parallel loop\ndo concurrent (i = 1:n, a(i) > 5)\na(i) = 0\nend do"
    assert run_program(lower_fortran(BODY.format(loop)), "_QPbody", [2, [3, 7]]).args[1].tolist() == [3, 0]


def test_rows_and_tests_match():
    lines = (ROOT / "docs" / "users" / "openacc.md").read_text().partition("## The runtime library")[0].splitlines()
    rows = [line.split("|")[-2] for line in lines if re.match(r"\| (?!Directive|Clause|What)", line)]
    named = [re.findall(r"`([^`]+)`", row) for row in rows]
    tests = {"test_runs": CHECKS, "test_refused": REFUSED, "test_flang_stops": NOT_LOWERED}
    known_tests = {f"{test}[{name}]" for test, names in tests.items() for name in names}
    known_tests |= {test_launch_has_the_sizes_of_its_clauses.__name__}
    known_tests |= {test_the_mask_of_do_concurrent_selects_iterations.__name__}
    assert all(named)
    assert {name for row in named for name in row} == known_tests
