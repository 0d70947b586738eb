! Interpolation in module allocatables that `declare create` keeps on the device.
module opacity_table
  implicit none
  integer :: points
  real(8), allocatable :: grid(:), values(:)
  !$acc declare create(points, grid, values)
contains
  subroutine load(m)
    integer, intent(in) :: m
    integer :: i
    if (allocated(grid)) deallocate(grid, values)
    points = m
    allocate(grid(m), values(m))
    grid(:) = [(-5 + 10d0*(i - 1)/(m - 1), i = 1, m)]
    values(:) = tanh(grid)
    !$acc update device(points, grid, values)
  end subroutine
  real(8) function lookup(t)
    !$acc routine seq
    real(8), intent(in) :: t
    integer :: lo, hi, mid
    lo = 1; hi = points
    do
      if (hi - lo <= 1) exit
      mid = (lo + hi)/2
      if (grid(mid) > t) then
        hi = mid
      else
        lo = mid
      end if
    end do
    lookup = values(lo) + (values(hi) - values(lo))*(t - grid(lo))/(grid(hi) - grid(lo))
  end function
end module
subroutine table_lookup(n, x, y, k)
  use opacity_table
  implicit none
  integer :: n, k(n), i, pass
  real(8) :: x(n), y(n)
  do pass = 1, 2
    call load(9*pass)
    !$acc parallel loop
    do i = 1, n
      y(i) = y(i) + lookup(x(i)) + values(size(values))
    end do
  end do
  deallocate(grid, values)
end subroutine
