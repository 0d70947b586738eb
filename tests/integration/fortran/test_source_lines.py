"""Ops, remarks and PTX point at the Fortran source."""

import re

import pytest
from typer.testing import CliRunner

from accforge.cli.main import app
from support.opt import try_opt
from support.tools import find_llvm_tool, lower_fortran

SOURCE = """\
module rows
contains
  subroutine halve_1(n, x)
    !$acc routine vector
    real :: x(n)
    !$acc loop vector
    do i = 1, n
      x(i) = x(i) / 2
    end do
  end
end
subroutine relax(n, a, x, total)
  use rows
  real :: a(n, n), x(n)
  !$acc data copy(a(:, 2:n))
  !$acc parallel loop gang
  do j = 2, n
    call halve_1(n, a(:, j))
  end do
  !$acc end data
  !$acc parallel loop reduction(max:total)
  do i = 1, n
    total = max(total, x(i))
  end do
  !$acc kernels
  do i = 2, n
    x(i) = x(i - 1)
  end do
  !$acc end kernels
end
"""


@pytest.fixture
def compiled(tmp_path):
    def run_compile(*flags):
        path = tmp_path / "relax.f90"
        path.write_text(SOURCE)
        result = CliRunner().invoke(app, ["compile", str(path), "--flang", find_llvm_tool("flang"), *flags])
        assert result.exit_code == 0, result.stderr
        return result

    return run_compile


def test_no_pass_makes_an_op_without_a_fortran_line():
    source = lower_fortran(SOURCE, "-mmlir", "--mlir-print-debuginfo")
    flags = ("--mlir-print-debuginfo", "--mlir-print-local-scope", "--mlir-print-ir-after-all")
    result = try_opt(source, "--acc-to-gpu", "--acc-to-runtime-calls", *flags)
    assert result.status == 0
    locations = re.findall(r' loc\((unknown|"[^"]*")[:\d]*\)$', result.stderr, re.MULTILINE)
    assert {location.rpartition("/")[2] for location in locations} == {'input.f90"'}


def test_remarks_are_grouped_by_procedure_and_line(compiled):
    lines = compiled().stderr.splitlines()
    assert [line for line in lines if line.endswith(":")] == ["halve_1:", "relax:"]
    remarks, number = [], None
    for label, message in (re.fullmatch(r" +(?:(\d+),)? (.*)", line).groups() for line in lines if line[0] == " "):
        number = int(label or number)
        remarks.append((number, message))
    assert len(set(remarks)) == len(remarks)
    assert [number for number, _ in remarks] == sorted(number for number, _ in remarks)
    assert set(remarks) >= {
        (6, "Loop runs on vector"),
        (15, "Generating copy(a(:,2:n)) [if not already present]"),
        (16, "Generating implicit firstprivate(n)"),
        (16, "Loop runs on gang"),
        (21, "Generating implicit copy(x) [if not already present]"),
        (21, "Generating reduction(max:total)"),
        (26, "Loop stays sequential: iterations may depend on each other through 'x'"),
    }


def test_ptx_lines_are_fortran_lines(compiled):
    result = compiled("--emit", "ptx", "--quiet")
    assert result.stderr == ""
    (fortran,) = re.findall(r'\.file\s+(\d+) ".*relax.f90"', result.stdout)
    locations = re.findall(r"\.loc\s+(\d+) (\d+) \d+(.*)", result.stdout)
    # Only a helper that was inlined, like a shuffle, has a line of its own file.
    assert all(file == fortran or "inlined_at" in rest for file, _, rest in locations)
    assert {8, 23, 27} <= {int(line) for file, line, _ in locations if file == fortran}
