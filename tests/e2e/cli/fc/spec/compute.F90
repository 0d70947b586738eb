! OpenACC 3.3, sections 2.5, 2.9 and 2.15: compute constructs, loops, private data, reductions and routines.
#include "checks.inc"

module compute
  implicit none
  integer, parameter :: m = 40, n = 9
contains
#define TYPE_ integer
#define EQUALS ==
#define NAME largest
#define CONSTRUCT kernels
#define LEVEL worker
#define OPERATOR_ max
#define IDENTITY 0
#define NEW(x, e) max(x, e)
#define WHOLE maxval
#include "reduction_levels.inc"
#define NAME odd_bits
#define CONSTRUCT serial
#define LEVEL vector
#define OPERATOR_ ieor
#define IDENTITY 0
#define NEW(x, e) ieor(x, e)
#define WHOLE iparity
#include "reduction_levels.inc"
#undef TYPE_
#undef EQUALS

#define TYPE_ complex(8)
#define EQUALS ==
#define NAME complex_sum
#define CONSTRUCT parallel
#define LEVEL vector
#define OPERATOR_ +
#define IDENTITY 0
#define NEW(x, e) x + e
#define WHOLE sum
#include "reduction_levels.inc"
#undef TYPE_
#undef EQUALS

#define TYPE_ logical
#define EQUALS .eqv.
#define NAME odd_count
#define CONSTRUCT parallel
#define LEVEL worker
#define OPERATOR_ .neqv.
#define IDENTITY .false.
#define NEW(x, e) x .neqv. e
#define WHOLE parity
#include "reduction_levels.inc"
#undef TYPE_
#undef EQUALS

  logical function tiles_with_an_array_reduction(a)
    integer, intent(in) :: a(m, n)
    integer :: counts(0:3), i, j
    counts = 1
    !$acc parallel loop tile(8, *) reduction(+:counts)
    do j = 1, n
      do i = 1, m
        counts(mod(a(i, j), 4)) = counts(mod(a(i, j), 4)) + 1
      end do
    end do
    tiles_with_an_array_reduction = all(counts == [(1 + count(mod(a, 4) == i), i = 0, 3)])
  end function

  logical function private_sections(a)
    integer, intent(in) :: a(m, n)
    integer :: b(m, n), scratch(m), shift(n), i, j
    scratch = -1
    shift = a(1, :)
    !$acc parallel num_gangs(3) private(scratch(1:m)) firstprivate(shift(1:n))
    !$acc loop gang
    do j = 1, n
      !$acc loop worker
      do i = 1, m
        scratch(i) = a(i, j) + shift(j)
      end do
      !$acc loop worker
      do i = 1, m
        b(i, j) = scratch(m + 1 - i)
      end do
    end do
    !$acc end parallel
    private_sections = all(b == a(m:1:-1, :) + spread(shift, 1, m)) .and. all(scratch == -1)
  end function

  logical function while_around_a_reduction(a)
    integer, intent(in) :: a(m)
    integer :: b(m), total, i
    b = a
    !$acc parallel num_gangs(1) vector_length(32) private(total)
    total = 0
    do while (total < 100000)
      total = 0
      !$acc loop reduction(+:total)
      do i = 1, m
        b(i) = 2 * b(i)
        total = total + b(i)
      end do
    end do
    !$acc end parallel
    while_around_a_reduction = sum(b) >= 100000 .and. sum(b) < 200000 .and. all(b == a * (b(1) / a(1)))
  end function

  integer function column_sum(a)
    !$acc routine vector nohost
    integer, intent(in) :: a(m)
    integer :: total, i
    total = 0
    !$acc loop vector reduction(+:total)
    do i = 1, m
      total = total + a(i)
    end do
    column_sum = total
  end function

  integer function bound_sum(a)
    !$acc routine vector bind(column_sum)
    integer, intent(in) :: a(m)
    bound_sum = -a(1)
  end function

  logical function bound_routine(a)
    integer, intent(in) :: a(m, n)
    integer :: sums(n), j
    !$acc parallel loop gang default(none) copyin(a) copyout(sums)
    do j = 1, n
      sums(j) = bound_sum(a(:, j))
    end do
    bound_routine = all(sums == sum(a, dim=1)) .and. bound_sum(a(:, 1)) == -a(1, 1)
  end function

  logical function bound_externals()
    use openacc
    integer, external :: by_name, by_string
    !$acc routine(by_name) seq bind(on_device)
    !$acc routine(by_string) device_type(host) bind("by_name") &
    !$acc device_type(nvidia) seq bind("on_device_")
    integer :: got(2), expected(2)
    expected = [10, merge(-2, 20, acc_get_device_type() == acc_device_host)]
    !$acc serial
    got(1) = by_name(1)
    got(2) = by_string(2)
    !$acc end serial
    bound_externals = all(got == expected) .and. by_name(1) == -1 .and. by_string(2) == -2
  end function
end module

integer function by_name(k)
  by_name = -k
end function

integer function by_string(k)
  by_string = -k
end function

integer function on_device(k)
  !$acc routine seq
  on_device = 10 * k
end function

program main
  use checks
  use compute
  implicit none
  real :: r(m, n)
  integer :: k(m, n)
  call random_number(r)
  k = 1 + int(100 * r)
  call check('reduction(max) in kernels', largest(k))
  call check('reduction(ieor) in serial', odd_bits(k))
  call check('reduction(+) in parallel', complex_sum(cmplx(k, -2 * k, 8)))
  call check('reduction(.neqv.) in parallel', odd_count(k > 50))
  call check('tile with an array reduction', tiles_with_an_array_reduction(k))
  call check('private and firstprivate sections', private_sections(k))
  call check('do while around a reduction', while_around_a_reduction(k(:, 1)))
  call check('routine with bind and nohost, and a constant under default(none)', bound_routine(k))
  call check('bind in the caller of an external procedure', bound_externals())
  call finish()
end program
