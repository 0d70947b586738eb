! Implicit vertical diffusion: one Thomas solve for each column, with automatic arrays.
module column_solver
  implicit none
contains
  subroutine thomas(m, diagonal, d)
    !$acc routine seq
    integer, value :: m
    real(8), intent(in) :: diagonal
    real(8), intent(inout) :: d(m)
    real(8) :: c(m)
    integer :: l
    c(1) = -1/diagonal; d(1) = d(1)/diagonal
    do l = 2, m
      c(l) = -1/(diagonal + c(l - 1))
      d(l) = -(d(l) + d(l - 1))*c(l)
    end do
    do l = m - 1, 1, -1
      d(l) = d(l) - c(l)*d(l + 1)
    end do
  end subroutine
end module
subroutine tridiagonal_columns(n, x, y, k)
  use column_solver
  implicit none
  integer :: n, k(n), i, levels
  real(8) :: x(24, n/24), y(24, n/24), column(n/24)
  levels = n/24
  !$acc parallel loop gang vector private(column)
  do i = 1, 24
    column = x(i, :)
    call thomas(levels, 3d0, column)
    x(i, :) = column
    call thomas(levels, 2.5d0 + i, y(i, :))
  end do
end subroutine
