! Integration of a procedure argument on the host, and of recursive polynomials on the device.
module quadrature_rules
  implicit none
  abstract interface
    real(8) function integrand(t)
      real(8), intent(in) :: t
    end function
  end interface
  interface legendre
    module procedure legendre_real
  end interface
contains
  recursive real(8) function legendre_real(l, t) result(p)
    !$acc routine seq
    integer, intent(in) :: l
    real(8), intent(in) :: t
    if (l < 2) then
      p = t**l
    else
      p = ((2*l - 1)*t*legendre_real(l - 1, t) - (l - 1)*legendre_real(l - 2, t))/l
    end if
  end function
  real(8) function bell(t)
    real(8), intent(in) :: t
    bell = exp(-t*t)
  end function
  subroutine sample(f, values)
    procedure(integrand) :: f
    real(8), intent(out) :: values(:)
    integer :: i
    do i = 1, size(values)
      values(i) = f((2*i - 1d0)/size(values) - 1)
    end do
  end subroutine
end module
subroutine quadrature(n, x, y, k)
  use quadrature_rules
  implicit none
  integer :: n, k(n), l, i
  real(8) :: x(n), y(n)
  complex(8) :: moment
  call sample(bell, x)
  !$acc parallel loop gang private(moment)
  do l = 0, 4
    moment = 0
    !$acc loop vector reduction(+:moment)
    do i = 1, n
      moment = moment + x(i)*legendre(l, (2*i - 1d0)/n - 1)*sqrt(cmplx(y(i), 1, 8))
    end do
    k(l + 1) = nint(1000*abs(moment))
  end do
end subroutine
