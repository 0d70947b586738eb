! OpenACC 3.3, section 2.5.3: loops with jumps in `kernels`, which flang takes only when it leaves all DO loops plain.
#include "checks.inc"

module jumps
  implicit none
  integer, parameter :: n = 70, m = 6
contains
  logical function while_and_select(a)
    real(8), intent(in) :: a(n)
    real(8) :: b(n)
    integer :: kinds(n), i
    b = a
    !$acc kernels loop independent
    do i = 1, n
      do while (b(i) < 8)
        b(i) = 2 * b(i)
      end do
      select case (mod(i, 3))
      case (0)
        kinds(i) = 7
      case default
        kinds(i) = i
      end select
    end do
    while_and_select = all(b >= 8 .and. b < 16) .and. all(kinds == [(merge(7, i, mod(i, 3) == 0), i = 1, n)])
  end function

  logical function search_with_exit(a)
    real(8), intent(in) :: a(n, m)
    integer :: first(n), i, j
    !$acc kernels
    do i = 1, n
      do j = 1, m
        if (a(i, j) > 1) exit
      end do
      first(i) = mod(j, m + 1)
    end do
    !$acc end kernels
    search_with_exit = all(first == findloc(a > 1, .true., dim=2))
  end function

  logical function plain_loops(a)
    real(8), intent(in) :: a(n, m)
    real(8) :: b(n, m), rows(n), total
    integer :: i, j, last
    total = 0
    !$acc kernels
    do j = m, 1, -1
      do i = 1, n
        b(i, j) = a(i, j) + j
        total = total + a(i, j)
      end do
    end do
    last = j
    !$acc end kernels
    !$acc parallel loop gang vector
    do i = 1, n
      rows(i) = 0
      do j = 1, m
        rows(i) = rows(i) + b(i, j) - j
      end do
    end do
    plain_loops = last == 0 .and. abs(total - sum(a)) < 1d-9 .and. all(abs(rows - sum(a, dim=2)) < 1d-9)
  end function
end module

program main
  use checks
  use jumps
  implicit none
  real(8) :: a(n, m)
  call random_number(a)
  a = a + 0.25
  call check('do while and select case', while_and_select(a(:, 1)))
  call check('exit', search_with_exit(a))
  call check('the plain loops of the same file', plain_loops(a))
  call finish()
end program
