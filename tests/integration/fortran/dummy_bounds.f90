! Assumed-shape dummies with their own lower bounds, strided actual arguments, and optional scalars.
subroutine dummy_bounds(n, x, y, k)
  implicit none
  integer :: n, k(n)
  real(8) :: x(n), y(n), shifted(5:n + 4)
  shifted = y
  call smooth(x(n:1:-2), shifted, k(2::2))
  call smooth(y(::2), shifted, k(1::2), 3d0)
contains
  subroutine smooth(u, v, marks, gain)
    real(8) :: u(0:), v(:), weights(-1:1), spare(-4:-3)
    integer :: marks(-3:), i
    real(8), optional :: gain
    weights = [1, 2, 4]
    !$acc parallel loop firstprivate(weights) private(spare)
    do i = 0, ubound(u, 1)
      spare = v(i + 1:i + 2)
      weights(0) = i
      u(i) = u(i) + weights(-1)*spare(-4) + weights(0) + weights(1)*spare(-3)
      if (present(gain)) u(i) = u(i)*gain
    end do
    !$acc kernels
    marks(-2:) = marks(:ubound(marks, 1) - 1) + lbound(u, 1) + lbound(v, 1)
    u = u + v(:size(u))
    !$acc end kernels
  end subroutine
end subroutine
