"""Loops as Fortran programmers write them, from flang's output to values."""

from math import prod

import numpy as np
import pytest

from support.run import run_program
from support.tools import lower_fortran

N, M = 37, 45
A = np.random.default_rng(0).integers(-99, 99, (N, M))


def run_subroutine(body, declarations="", contains=""):
    """Returns `a`, `x` and `s` afterwards, and the launches."""
    source = f"""
subroutine f(n, m, a, x, s)
  implicit none
  integer :: n, m, a(n, m), x(m), s, i, j, k, t
  {declarations}
  {body}
  {contains and "contains"}
  {contains}
end subroutine
"""
    result = run_program(lower_fortran(source), "_QPf", [N, M, A, np.arange(M), 5], seed=2)
    return np.array(result.args[2]), np.array(result.args[3]), result.args[4], result.launches


def is_parallel_launch(launch):
    return prod(launch.grid) > 1 and prod(launch.block) > 1


@pytest.mark.parametrize(
    "directive", ["parallel loop", "parallel loop collapse(2)", "kernels loop", "parallel loop tile(8, 4)"]
)
def test_a_temporary_needs_no_private_clause(directive):
    a, _, _, launches = run_subroutine(f"""
  !$acc {directive}
  do j = 1, m
    do i = 1, n
      t = a(i, j) + i
      a(i, j) = t*t
    end do
  end do""")
    assert np.array_equal(a, (A + np.arange(1, N + 1)[:, None]) ** 2)
    assert is_parallel_launch(launches[0])


def test_kernels_preserves_last_value_and_nest_order():
    a, x, s, launches = run_subroutine("""
  !$acc kernels
  x(1) = 1000
  do j = 1, m
    do i = n, 1, -2
      s = a(i, j) + x(j)
      a(i, j) = 2*s
    end do
  end do
  do j = 1, m
    x(j) = a(n, m + 1 - j) + s
  end do
  !$acc end kernels""")
    expected = A.copy()
    expected[::2] = 2 * (A[::2] + np.array([1000, *range(1, M)]))
    assert np.array_equal(a, expected)
    assert s == A[0, -1] + M - 1
    assert np.array_equal(x, expected[-1, ::-1] + s)
    assert len(launches) == 3
    assert is_parallel_launch(launches[1])


def test_a_scalar_that_is_only_sometimes_written_keeps_an_auto_loop_sequential():
    _, _, s, _ = run_subroutine("""
  !$acc kernels
  do j = 1, m
    if (a(1, j) > 50) s = j
  end do
  !$acc end kernels""")
    assert s == np.flatnonzero(A[0] > 50)[-1] + 1


def test_a_flag_set_by_one_lane_is_seen_by_its_gang():
    _, x, _, _ = run_subroutine("""
  !$acc parallel loop gang
  do j = 1, m
    t = 0
    !$acc loop vector
    do i = 1, n
      if (a(i, j) > 95) t = 1
    end do
    x(j) = t
  end do""")
    assert np.array_equal(x, (A > 95).any(axis=0))


def test_time_loop_in_region_synchronizes_sweeps():
    _, x, _, _ = run_subroutine(
        """
  !$acc kernels create(y)
  do k = 1, 3
    do j = 1, m
      y(j) = x(m + 1 - j) + j
    end do
    do j = 1, m
      x(j) = 2*y(j)
    end do
  end do
  !$acc end kernels""",
        "integer :: y(m)",
    )
    expected = np.arange(M)
    for _ in range(3):
        expected = 2 * (expected[::-1] + np.arange(1, M + 1))
    assert np.array_equal(x, expected)


@pytest.mark.parametrize("levels", [("gang", "vector"), ("gang worker", "vector"), ("gang", "worker"), ("", "")])
def test_reductions_over_one_loop_and_over_both(levels):
    _, x, s, _ = run_subroutine(f"""
  !$acc parallel loop {levels[0]} reduction(+:s)
  do j = 1, m
    t = -1000
    !$acc loop {levels[1]} reduction(max:t)
    do i = 1, n
      t = max(t, a(i, j))
      s = s + a(i, j)
    end do
    x(j) = t
  end do""")
    assert np.array_equal(x, A.max(axis=0))
    assert s == 5 + A.sum()


def test_logical_complex_and_array_reductions():
    _, x, _, _ = run_subroutine(
        """
  found = .false.; same = .true.; z = (1, 1); w = (1, 0); bins = 0
  !$acc parallel loop collapse(2) reduction(.or.:found) reduction(.eqv.:same) reduction(+:z, bins) reduction(*:w)
  do j = 1, m
    do i = 1, n
      found = found .or. a(i, j) == a(n, m)
      same = same .eqv. a(i, j) > 0
      z = z + cmplx(a(i, j), 1, 8)
      w = w*(0, 1)
      bins(modulo(a(i, j), 4) + 1) = bins(modulo(a(i, j), 4) + 1) + 1
    end do
  end do
  x(1) = merge(1, 0, found); x(2) = merge(1, 0, same); x(3) = int(real(z)); x(4) = int(aimag(z)); x(5) = int(aimag(w))
  x(6:9) = bins""",
        "logical :: found, same; complex(8) :: z; complex(4) :: w; integer :: bins(4)",
    )
    assert list(x[:5]) == [1, (A <= 0).sum() % 2 == 0, 1 + A.sum(), 1 + A.size, 1]
    assert np.array_equal(x[5:9], np.bincount(A.ravel() % 4))


@pytest.mark.parametrize("shape", ["37", "n"])
@pytest.mark.parametrize("levels", [("gang", "vector"), ("gang worker", "vector"), ("gang vector", "seq")])
def test_private_arrays_at_each_level(levels, shape):
    a, _, _, _ = run_subroutine(
        f"""
  !$acc parallel loop {levels[0]} private(column)
  do j = 1, m
    !$acc loop {levels[1]}
    do i = 1, n
      column(i) = a(i, j)
    end do
    !$acc loop {levels[1]}
    do i = 1, n
      a(i, j) = column(n + 1 - i)
    end do
  end do""",
        f"integer :: column({shape})",
    )
    assert np.array_equal(a, A[::-1])


def test_each_gang_changes_its_own_firstprivate_array():
    a, x, _, _ = run_subroutine("""
  !$acc parallel num_gangs(4) firstprivate(x)
  !$acc loop vector
  do j = 1, m
    x(j) = x(j) + 100
  end do
  !$acc loop gang
  do j = 1, m
    a(1, j) = x(m + 1 - j)
  end do
  !$acc end parallel""")
    assert np.array_equal(a[0], np.arange(M)[::-1] + 100)
    assert np.array_equal(x, np.arange(M))


@pytest.mark.parametrize("inner", ["", "!$acc loop vector\n do i = 1, n\n a(i, j) = t\n end do"])
def test_atomic_capture_update_read_and_write(inner):
    a, x, s, _ = run_subroutine(f"""
  k = 0
  !$acc parallel loop gang copy(s, k) private(t)
  do j = 1, m
    !$acc atomic capture
    t = k
    k = k + 1
    !$acc end atomic
    {inner or "a(:, j) = t"}
    !$acc atomic update
    s = s + j
    !$acc atomic read
    t = x(j)
    !$acc atomic write
    x(j) = -t
  end do""")
    assert sorted(a[0]) == list(range(M))
    assert (a == a[0]).all()
    assert s == 5 + M * (M + 1) // 2
    assert np.array_equal(x, -np.arange(M))


def test_a_vector_routine_returns_its_result_in_a_private_scalar():
    _, x, _, _ = run_subroutine(
        """
  !$acc parallel loop gang private(t)
  do j = 1, m
    call total(n, a(:, j), t)
    x(j) = t
  end do""",
        contains="""
  subroutine total(n, column, result)
    !$acc routine vector
    integer :: n, column(n), result, i, part
    part = 0
    !$acc loop vector reduction(+:part)
    do i = 1, n
      part = part + column(i)
    end do
    result = part
  end subroutine""",
    )
    assert np.array_equal(x, A.sum(axis=0))
