! An ensemble of Lorenz systems, with functions that return arrays.
module lorenz
  implicit none
  real(8) :: sigma = 10, rho = 28, beta = 8d0/3
  !$acc declare copyin(sigma, rho, beta)
contains
  pure function rate(s) result(ds)
    !$acc routine seq
    real(8), intent(in) :: s(3)
    real(8) :: ds(3)
    ds = [sigma*(s(2) - s(1)), s(1)*(rho - s(3)) - s(2), s(1)*s(2) - beta*s(3)]
  end function
  pure function damped(s)
    !$acc routine seq
    real(8), intent(in) :: s(:)
    real(8) :: damped(size(s))
    damped = s/(1 + 0.01d0*abs(s))
  end function
  function times(m) result(t)
    integer, intent(in) :: m
    real(8), allocatable :: t(:)
    integer :: i
    t = [(0.01d0*i, i = 1, m)]
  end function
end module
subroutine runge_kutta(n, x, y, k)
  use lorenz
  implicit none
  integer :: n, k(n), m, step
  real(8) :: x(3, n/3), y(n)
  real(8), dimension(3) :: s, k1, k2, k3, k4
  real(8), allocatable :: dt(:)
  dt = times(3)
  dt = [dt, 0.005d0]
  rho = 20
  !$acc update device(rho)
  !$acc parallel loop private(s, k1, k2, k3, k4)
  do m = 1, n/3
    s = x(:, m)
    do step = 1, size(dt)
      k1 = rate(s)
      k2 = rate(s + dt(step)/2*k1)
      k3 = rate(s + dt(step)/2*k2)
      k4 = rate(s + dt(step)*k3)
      s = s + dt(step)/6*(k1 + 2*k2 + 2*k3 + k4)
    end do
    x(:, m) = damped(s)
  end do
end subroutine
