! Needs the repairs that every user of the front end must get. fixed_form.f computes the same values.
#define IS_LARGE(x) x > 7001
subroutine repaired(a)
  implicit none
  include 'openacc_lib.h'
  integer, parameter :: n = 4
  integer :: a(n), i
  external :: original
  !$acc routine(original) seq bind(replacement)
  !$acc parallel loop default(none) copy(a)
  do concurrent (i = 1:n, &
                 IS_LARGE(a(i)))
    a(i) = 0
  end do
  !$acc parallel loop
  do i = 1, n
    if (a(i) == 0) call original(a(i))
  end do
  include 'masked_loop.inc'
end subroutine

subroutine original(x)
  integer :: x
  x = -1
end subroutine

subroutine replacement(x)
  !$acc routine seq
  integer :: x
  x = 7003
end subroutine
