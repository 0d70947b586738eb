"""The `cache` directive gives the same results with and without shared memory."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from support.opt import try_opt
from support.run import run_program
from support.tools import lower_fortran

SMOOTH = """
func.func @smooth(%a: memref<?xi64>, %b: memref<?xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %b, %c0 : memref<?xi64>
  acc.parallel {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      %near = acc.cache varPtr(%a : memref<?xi64>) -> memref<?xi64> {CLAUSE name = "a"}
      %next = arith.addi %i, %c1 : index
      %left = memref.load %near[%i] : memref<?xi64>
      %right = memref.load %near[%next] : memref<?xi64>
      %rise = arith.subi %right, %left : i64
      memref.store %rise, %b[%i] : memref<?xi64>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
"""
READONLY = SMOOTH.replace("CLAUSE", "dataClause = #acc<data_clause acc_cache_readonly>,")


@cache
def lower_cached_program():
    return lower_fortran((Path(__file__).parent / "programs/cached.f90").read_text())


def collect_remarks(source):
    lines = try_opt(source, "--acc-to-gpu", "--remarks-filter=acc-cache-windows").stderr.splitlines()
    return [line.rpartition("' is ")[2].rstrip('"') for line in lines if "cached" in line]


def test_each_directive_gets_a_remark():
    assert collect_remarks(lower_cached_program()) == [
        f"cached in {8 * (50 + 2)} bytes of shared memory",
        f"cached in {8 * 4} bytes of shared memory",
        f"cached in {8 * (128 + 3)} bytes of shared memory",
        f"cached in {8 * (8 + 2) * (4 + 2)} bytes of shared memory",
        f"cached in {8 * (128 + 2)} bytes of shared memory",
        "not cached: the kernel writes it",
        "not cached: too few of its elements are read more than once",
        "not cached: no subscripts that every iteration reads are a loop variable plus a constant",
        "not cached: its loop has a reduction",
    ]


def generate_inputs(n, m):
    rng = np.random.default_rng(n)
    return [n, m, rng.integers(-99, 99, (n + 2, m + 2)), rng.integers(-9, 9, (4, m)), np.zeros((n, m, 7), int), 5]


def compute_expected(n, m, a, w, b, total):
    line = a[:, 1]
    b[:, 0, 0] = line[:-2] + 2 * line[1:-1] + 3 * line[2:]
    b[: max(n - 7, 0), 0, 0] += line[8 : n + 1]
    for i in range(1, n - 1):
        b[i - 1, :, 1] = (w * a[i : i + 4, 2:][::-1]).sum(axis=0)
    centre = a[1:-1, 2:-1]
    b[:, :-1, 2] = a[:-2, 2:-1] + 2 * a[2:, 2:-1] + 3 * a[1:-1, 1:-2] + 4 * a[1:-1, 3:] + 5 * centre
    b[:, 0, 3:] = np.stack([line[:-2] - line[2:], np.ones(n, int), line[1:-1], line[:-2] + line[2:]], axis=1)
    return b, total + centre.sum() + (line[:-2] * line[2:]).sum()


def test_fortran_results_match_numpy():
    large, minimal = generate_inputs(301, 7), generate_inputs(1, 1)
    run = run_program(lower_cached_program(), "_QPtwice", [*large, *minimal], seed=1)
    for actual, expected in zip(
        run.args[4:6] + run.args[10:], compute_expected(*large) + compute_expected(*minimal), strict=True
    ):
        assert np.array_equal(actual, expected)


@pytest.mark.parametrize(
    ("attribute", "remark"), [("allocatable", "cached in 1040 bytes"), ("pointer", "not cached: it may overlap")]
)
def test_an_array_behind_a_descriptor(attribute, remark):
    source = f"""
subroutine f(n, a, b)
  real(8), {attribute} :: a(:), b(:)
  !$acc parallel loop
  do i = 2, n - 1
    !$acc cache(a(i-1:i+1))
    b(i) = a(i-1) + a(i+1)
  end do
end subroutine
"""
    assert collect_remarks(lower_fortran(source))[0].startswith(remark)


def test_memref_requires_readonly_clause():
    assert collect_remarks(READONLY) == [f"cached in {8 * 129} bytes of shared memory"]
    [remark] = collect_remarks(SMOOTH.replace("CLAUSE", ""))
    assert remark.startswith("not cached: it may overlap")


def test_memref_results_match_numpy():
    a = np.arange(258) ** 2
    assert np.array_equal(run_program(READONLY, "smooth", [a, np.zeros(257, int)], seed=1).args[1], np.diff(a))
