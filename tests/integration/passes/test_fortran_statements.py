"""Jumps, array syntax, implicit reductions and time loops, against flang's own build without OpenACC.

A comment at the end of a line in statements/ says how that loop or statement must run.
"""

import re
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from support.run import run_expecting_failure, run_program, try_run
from support.tools import find_llvm_tool, lower_fortran

N, M = 45, 37
A = np.random.default_rng(3).integers(-99, 99, (N, M)).astype(float)
LINES = ("-mmlir", "--mlir-print-debuginfo")
REMARKS = {"sequential": "Loop stays sequential: ", "host": "Loop runs on the host"}


def read_source(name):
    return (Path(__file__).parent / "statements" / f"{name}.f90").read_text()


@cache
def compute_sequential_values(name):
    main = f"real(8) :: a({N}, {M}), r({N}, {M}) = 0\nread *, a\ncall {name}({N}, {M}, a, r)\nprint *, a, r\nend\n"
    with TemporaryDirectory() as directory:
        Path(directory, "main.f90").write_text(read_source(name) + main)
        subprocess.run([find_llvm_tool("flang"), "main.f90", "-o", "main"], cwd=directory, check=True)
        printed = subprocess.check_output(["./main"], cwd=directory, input="\n".join(map(str, A.T.flat)), text=True)
    return [values.T for values in np.array(printed.split(), float).reshape(2, M, N)]


@pytest.mark.parametrize(
    ("name", "form", "seed"),
    [("jumps", "hlfir", 1), ("jumps", "fir", 2), ("arrays", "hlfir", 1), ("automatic", "hlfir", 2)],
)
def test_values_and_levels(name, form, seed):
    outcome = run_program(
        lower_fortran(read_source(name), f"-emit-{form}", *LINES), f"_QP{name}", [N, M, A, 0 * A], seed=seed
    )
    for actual, expected in zip(outcome.args[2:], compute_sequential_values(name), strict=True):
        np.testing.assert_array_equal(actual, expected)
    for number, line in enumerate(read_source(name).splitlines(), 1):
        if plan := re.search(r"\S  ! (.*)", line):
            # flang locates a loop at its directive, or with a jump in it at its DO statement.
            lines = (number, number + ("!$acc" in line))
            messages = [remark.message for remark in outcome.job.diagnostics if remark.line in lines]
            start = REMARKS.get(plan[1])
            assert any(item.startswith(start) if start else item == f"Loop runs on {plan[1]}" for item in messages), (
                line
            )
    assert not [item.message for item in outcome.job.diagnostics if item.severity == "warning"]


def create_parallel_loop_program(clauses, body):
    loop = f"!$acc loop\ndo i = 1, 9\n{body}\nend do"
    text = f"subroutine f(x, s)\ninteger x(9), s, i\n!$acc parallel {clauses}\n{loop}\n!$acc end parallel\nend\n"
    return lower_fortran(text, *LINES), "_QPf", [np.arange(9), 0]


def test_a_jump_out_of_a_parallel_loop_is_refused():
    _, error = run_expecting_failure(*create_parallel_loop_program("", "if (x(i) > 3) exit\nx(i) = 0"))
    assert "jump out of it" in error.message
    assert error.line == 5


@pytest.mark.parametrize(
    ("clauses", "body", "outcome"),
    [
        ("", "s = s + x(i)", "its result is lost with the private copies"),
        ("copy(s)", "s = 2*s + i", "its iterations race"),
    ],
)
def test_an_update_that_cannot_become_a_reduction_gets_a_warning(clauses, body, outcome):
    warnings = [
        item for item in try_run(*create_parallel_loop_program(clauses, body)).diagnostics if item.severity == "warning"
    ]
    assert [(item.line, item.message) for item in warnings] == [
        (4, f"this parallel loop updates 's' without a reduction clause: {outcome}")
    ]
