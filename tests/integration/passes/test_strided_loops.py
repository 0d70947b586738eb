"""A thread steps through a collapsed or tiled nest without dividing, and each iteration still runs once."""

from itertools import product

import numpy as np
import pytest

from accforge.ir.reader import read_module
from accforge.ir.walk import walk_ops
from support.opt import run_opt
from support.run import run_program
from support.tools import lower_fortran

# Each row is the lower bound, upper bound and step of three loops.
RANGES = [
    [(1, 7, 1), (1, 5, 1), (1, 9, 1)],
    [(9, 1, -1), (8, 2, -3), (1, 9, 4)],
    [(1, 9, 1), (4, 4, 1), (2, 2, -1)],
    [(1, 1, 1), (1, 9, 1), (1, 9, 1)],
    [(1, 9, 1), (5, 1, 1), (7, 1, 1)],
    [(5, 1, 1), (1, 9, 1), (1, 9, -1)],
    [(1, 9, 1), (1, 0, 1), (1, 9, 1)],
]
CLAUSES = [
    "gang vector collapse(3) num_gangs(3) vector_length(7)",
    "gang vector collapse(3) num_gangs(gangs) vector_length(5)",
    "gang worker vector collapse(3)",
    "gang vector tile(4, 2, 3) num_gangs(2) vector_length(5)",
    "gang vector tile(3, 5, 2) num_gangs(2) vector_length(7)",
    "seq collapse(3)",
]
# With constant steps, the counts of 32-bit loops are known to fit in 32 bits.
FORMS = ["r(1, {0}, c), r(2, {0}, c), r(3, {0}, c)", "1, r(2, {0}, c)", "r(2, {0}, c), 1, -2"]


def get_expected_range(form, lower, upper, step):
    lower, upper, step = [(lower, upper, step), (1, upper, 1), (upper, 1, -2)][form]
    return range(lower, upper + np.sign(step), step)


def test_each_iteration_runs_once():
    cases = [(clauses, form) for index, clauses in enumerate(CLAUSES) for form in (0, 1 + index % 2)]
    nests = "".join(
        f"""
  !$acc parallel loop {clauses}
  do k = {FORMS[form].format(1)}; do j = {FORMS[form].format(2)}; do i = {FORMS[form].format(3)}
    visits(i, j, k, c, {number}) = visits(i, j, k, c, {number}) + 1
  end do; end do; end do"""
        for number, (clauses, form) in enumerate(cases, 1)
    )
    source = f"""
subroutine f(r, visits, gangs)
  integer :: r(3, 3, {len(RANGES)}), visits(9, 9, 9, {len(RANGES)}, {len(cases)}), gangs, c, i, j, k
  do c = 1, {len(RANGES)}{nests}
  end do
end subroutine
"""
    visits = np.zeros((9, 9, 9, len(RANGES), len(cases)), int)
    run = run_program(lower_fortran(source), "_QPf", [np.array(RANGES).T, visits, 4], seed=3)
    for (c, ranges), (number, (_, form)) in product(enumerate(RANGES), enumerate(cases)):
        for k, j, i in product(*(get_expected_range(form, *bounds) for bounds in ranges)):
            visits[i - 1, j - 1, k - 1, c, number] += 1
    assert np.array_equal(run.args[1], visits)


def test_long_rows_are_partitioned_among_thread_groups():
    launches = ["", "num_gangs(3) vector_length(50)", "num_gangs(1) vector_length(1)"]
    # The length of a row, and the two counts of rows.
    sizes = np.array([(300, 3, 1), (129, 2, 2), (128, 1, 3), (1, 3, 3), (-2, 3, 3), (200, -1, -1), (70, 3, 3)])
    nests = "".join(
        f"""
  !$acc parallel loop gang vector collapse(3) {launch}
  do k = 1, sizes(c, 3); do j = 1, sizes(c, 2); do i = sizes(c, 1), 1, -1
    visits(i, j, k, c, {number}) = visits(i, j, k, c, {number}) + 1
  end do; end do; end do"""
        for number, launch in enumerate(launches, 1)
    )
    visits = np.zeros((300, 3, 3, len(sizes), len(launches)), int)
    source = f"""
subroutine f(sizes, visits)
  integer :: sizes{sizes.shape}, visits{visits.shape}, c, i, j, k
  do c = 1, {len(sizes)}{nests}
  end do
end subroutine
"""
    run = run_program(lower_fortran(source), "_QPf", [sizes, visits], seed=4)
    for c, (i, j, k) in enumerate(np.maximum(sizes, 0)):
        visits[:i, :j, :k, c] = 1
    assert np.array_equal(run.args[1], visits)


def collect_kernel_ops(body, declarations="integer :: n, m, i, j; real :: a(n, m), b(n, m), s"):
    source = f"subroutine f(n, m, a, b, s)\n{declarations}\n{body}\nend subroutine\n"
    module = read_module(run_opt(lower_fortran(source), "--acc-to-gpu"), "f.mlir", allow_unregistered=True)
    return [op for kernel in walk_ops(module) if kernel.name == "gpu.func" for op in walk_ops(kernel)]


@pytest.mark.parametrize("kind", [4, 8])
def test_a_collapsed_loop_divides_only_before_it_starts_and_in_32_bits(kind):
    ops = collect_kernel_ops(
        "!$acc parallel loop collapse(2)\ndo j = 1, m; do i = 1, n; a(i, j) = 1; end do; end do",
        f"integer({kind}) :: n, m, i, j; real :: a(n, m), b, s",
    )
    divisions = [op for op in ops if op.name.startswith(("arith.div", "arith.rem"))]
    assert {(op.parent_op().name, str(op.results[0].type)) for op in divisions} == {("gpu.func", "i32")}


@pytest.mark.parametrize(
    ("first", "second", "barriers"),
    [
        ("a(i, j) = 1", "b(i, j) = 2", 0),
        ("a(i, j) = 1", "b(i, j) = a(n + 1 - i, j)", 1),
    ],
)
def test_barrier_only_between_loops_sharing_an_array(first, second, barriers):
    loops = "".join(f"!$acc loop vector\ndo i = 1, n; {statement}; end do\n" for statement in (first, second))
    ops = collect_kernel_ops(f"!$acc parallel loop gang\ndo j = 1, m\n{loops}end do")
    assert sum(op.name == "gpu.barrier" for op in ops) == barriers


def test_a_reduction_over_the_whole_launch_takes_one_barrier():
    ops = collect_kernel_ops("!$acc parallel loop reduction(+:s)\ndo i = 1, n; s = s + a(i, 1); end do")
    assert sum(op.name == "gpu.barrier" for op in ops) == 1
