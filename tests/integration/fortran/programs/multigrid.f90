! A recursive V-cycle with red-black smoothing.
module multigrid_cycle
  implicit none
contains
  recursive subroutine vcycle(u, f, h)
    real(8), intent(inout), contiguous :: u(0:)
    real(8), intent(in) :: f(0:), h
    real(8), allocatable :: coarse(:), error(:)
    integer :: m, i, colour
    m = ubound(u, 1)
    do colour = 1, 2
      !$acc parallel loop present(u, f)
      do i = colour, m - 1, 2
        u(i) = (u(i - 1) + u(i + 1) + h*h*f(i))/2
      end do
    end do
    if (m <= 8) return
    allocate(coarse(0:m/2), error(0:m/2))
    !$acc data create(coarse, error) present(u, f)
    !$acc kernels
    error = 0
    coarse(1:m/2-1) = f(2:m-2:2) + (u(1:m-3:2) - 2*u(2:m-2:2) + u(3:m-1:2))/h**2
    !$acc end kernels
    call vcycle(error, coarse, 2*h)
    !$acc parallel loop
    do i = 1, m - 1
      u(i) = u(i) + (error(i/2) + error((i + 1)/2))/2
    end do
    !$acc end data
  end subroutine
end module
subroutine multigrid(n, x, y, k)
  use multigrid_cycle
  implicit none
  integer :: n, k(n)
  real(8) :: x(n), y(n)
  !$acc data copyin(x) copy(y)
  call vcycle(y(1:33), x(1:33), 0.1d0)
  !$acc end data
end subroutine
