! OpenACC 3.3, section 2.12: the atomic construct.
#include "checks.inc"

module atomics
  implicit none
  integer, parameter :: n = 70
  interface same
    module procedure same_real, same_integer, same_logical
  end interface
contains
  elemental logical function same_real(a, b)
    real(8), intent(in) :: a, b
    same_real = abs(a - b) <= 1d-12 * max(1d0, abs(b))
  end function

  elemental logical function same_integer(a, b)
    integer, intent(in) :: a, b
    same_integer = a == b
  end function

  elemental logical function same_logical(a, b)
    logical, intent(in) :: a, b
    same_logical = a .eqv. b
  end function

#define TYPE_ real(8)
#define NAME subtracted_from
#define NEW(x, e) e - x
#include "atomic_forms.inc"
#define NAME divided
#define NEW(x, e) x / e
#include "atomic_forms.inc"
#define NAME smallest
#define NEW(x, e) min(e, 0.5d0, x)
#include "atomic_forms.inc"
#undef TYPE_

#define TYPE_ integer
#define NAME times
#define NEW(x, e) e * x
#include "atomic_forms.inc"
#define NAME exclusive_or
#define NEW(x, e) ieor(e, x)
#include "atomic_forms.inc"
#undef TYPE_

#define TYPE_ logical
#define NAME equivalent
#define NEW(x, e) e .eqv. x
#include "atomic_forms.inc"
#define NAME either
#define NEW(x, e) x .or. e
#include "atomic_forms.inc"
#undef TYPE_

  logical function tickets_are_distinct()
    integer :: next, ticket, taken(n), i
    next = 0
    taken = 0
    !$acc parallel loop copy(next) private(ticket)
    do i = 1, n
      !$acc atomic capture
      next = next + 1
      ticket = next
      !$acc end atomic
      taken(ticket) = taken(ticket) + 1
    end do
    tickets_are_distinct = next == n .and. all(taken == 1)
  end function

  logical function reads_convert(on_device)
    logical, intent(in) :: on_device
    real(8) :: r, from_complex
    complex :: z
    integer :: k
    logical :: flag
    logical(1) :: narrow
    r = 2.75d0
    flag = .true.
    narrow = .false.
    !$acc serial if(on_device) copy(r, z, k, flag, narrow, from_complex)
    !$acc atomic capture
    k = r
    r = r + 1
    !$acc end atomic
    !$acc atomic read
    z = k
    !$acc atomic read
    from_complex = z
    !$acc atomic read
    narrow = flag
    !$acc end serial
    reads_convert = k == 2 .and. r == 3.75d0 .and. z == (2, 0) .and. from_complex == 2 .and. narrow
  end function
end module

program main
  use atomics
  use checks
  implicit none
  real(8) :: r(n, 2)
  integer :: k(n, 2)
  logical :: l(n, 2)
  call random_number(r)
  k = int(100 * r)
  l = r > 0.5
  r = r + 0.25
  call check('e - x', subtracted_from(r(:, 1), r(:, 2)))
  call check('x / e', divided(r(:, 1), r(:, 2)))
  call check('min(e, 0.5d0, x)', smallest(r(:, 1), r(:, 2)))
  call check('e * x', times(k(:, 1), k(:, 2)))
  call check('ieor(e, x)', exclusive_or(k(:, 1), k(:, 2)))
  call check('e .eqv. x', equivalent(l(:, 1), l(:, 2)))
  call check('x .or. e', either(l(:, 1), l(:, 2)))
  call check('a counter that all threads capture', tickets_are_distinct())
  call check('reads into another type', reads_convert(.true.))
  call check('reads into another type on the host', reads_convert(.false.))
  call finish()
end program
