! A finite volume step, with a choice of limiters and internal procedures.
subroutine euler_flux(n, x, y, k)
  implicit none
  integer :: n, k(n)
  real(8) :: x(n), y(n), flux(0:n), speed
  call advance(1)
  call advance(2)
contains
  subroutine advance(method)
    integer, intent(in) :: method
    integer :: i
    real(8) :: left, right, slope
    speed = 0
    !$acc data create(flux) copy(x)
    !$acc parallel loop reduction(max:speed)
    do i = 0, n
      left = x(max(i, 1)) - x(max(i - 1, 1)); right = x(min(i + 1, n)) - x(max(i, 1))
      select case (method)
      case (1); slope = minmod(left, right)
      case (2:); slope = (left*abs(right) + abs(left)*right)/(abs(left) + abs(right) + tiny(1d0))
      case default; error stop 'unknown limiter'
      end select
      flux(i) = (x(max(i, 1)) + slope/2)**2/2
      speed = max(speed, abs(x(max(i, 1))))
    end do
    !$acc parallel loop
    do i = 1, n
      x(i) = x(i) - 0.4d0/speed*(flux(i) - flux(i - 1))
    end do
    !$acc end data
  end subroutine
  elemental real(8) function minmod(a, b)
    !$acc routine seq
    real(8), intent(in) :: a, b
    minmod = (sign(0.5d0, a) + sign(0.5d0, b))*min(abs(a), abs(b))
  end function
end subroutine
