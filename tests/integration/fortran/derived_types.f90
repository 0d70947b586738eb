! Derived types, module data, descriptors, and routines with array and optional arguments.
module bodies
  implicit none
  type :: body
    integer(1) :: flag = 1
    real(8) :: position(0:2) = 0
    logical :: fixed = .false.
    complex :: charge = (1, 2)
  end type
  type :: cell
    integer(2) :: id
    type(body) :: members(2)
  end type
  type(body) :: origin = body(2, [1, 2, 3], .true., (3, 4))
  real(8) :: weights(2, 2) = reshape([1, 2, 3, 4], [2, 2])
  integer :: sevens(40) = 7
  !$acc declare copyin(origin, weights, sevens)
contains
  real(8) function moment(values, scale)
    !$acc routine seq
    real(8) :: values(2:)
    real(8), optional :: scale
    moment = values(2) + 3*values(ubound(values, 1)) + size(values)
    if (present(scale)) moment = moment*scale
  end function
  real(8) function first_plus(values, more)
    !$acc routine seq
    real(8) :: values(*)
    real(8), optional :: more(:)
    first_plus = values(1) + values(2)
    if (present(more)) first_plus = first_plus + sum(more)
  end function
  function cross(p, q) result(r)
    !$acc routine seq
    real(8) :: p(3), q(3), r(3)
    r = [p(2)*q(3) - p(3)*q(2), p(3)*q(1) - p(1)*q(3), p(1)*q(2) - p(2)*q(1)]
  end function
  elemental real(8) function halve(value)
    !$acc routine seq
    real(8), intent(in) :: value
    halve = value/2
  end function
  type(body) function moved(item, distance)
    !$acc routine seq
    type(body) :: item
    real(8) :: distance
    moved = item
    moved%position = item%position + distance
  end function
  subroutine rotate(values)
    !$acc routine seq
    real(8) :: values(:)
    values(2:) = values(:size(values) - 1)
  end subroutine
end module

subroutine derived_types(n, x, y, k)
  use bodies
  implicit none
  integer :: n, k(n), i
  real(8) :: x(n), y(n), line(5)
  type(cell) :: here
  !$acc parallel loop private(here, line)
  do i = 1, n
    here%id = int(k(i), 2)
    here%members = origin
    here%members(2) = moved(here%members(1), x(i))
    here%members%flag = [3_1, 4_1]
    here%members(:)%position(1) = y(i)
    line = [x(i), y(i), 1d0, 2d0, weights(1, 2)]
    call rotate(line(5:1:-2))
    line = halve(line)
    line(2:4) = cross(line(2:4), here%members(2)%position)
    x(i) = moment(line(::2)) + moment(here%members(2)%position, y(i)) + moment(here%members%position(2))
    y(i) = first_plus(line) + first_plus(line(3), line*2) + aimag(here%members(2)%charge) + sum(here%members%charge%re)
    k(i) = here%id + sum(here%members%flag) + count(here%members%fixed) + sevens(40)
  end do
end subroutine
