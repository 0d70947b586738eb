! Gravity between bodies of a derived type, with overloaded operators.
module nbody_vectors
  implicit none
  type vec
    real(8) :: x = 0, y = 0, z = 0
  end type
  type body
    type(vec) :: r, v
    real(8) :: mass = 1
  end type
  interface operator(-)
    module procedure minus
  end interface
contains
  pure type(vec) function minus(a, b)
    !$acc routine seq
    type(vec), intent(in) :: a, b
    minus = vec(a%x - b%x, a%y - b%y, a%z - b%z)
  end function
end module
subroutine nbody(n, x, y, k)
  use nbody_vectors
  implicit none
  integer :: n, k(n), i, j, m
  real(8) :: x(n), y(n), ax, ay, az, w
  type(body), allocatable :: b(:)
  type(vec) :: d
  m = n/6
  allocate(b(m))
  b%r%x = x(1:m); b%r%y = x(m+1:2*m); b%r%z = x(2*m+1:3*m)
  b(::2)%mass = 2
  !$acc parallel loop gang copy(b) private(ax, ay, az)
  do i = 1, m
    ax = 0; ay = 0; az = 0
    !$acc loop vector reduction(+:ax, ay, az) private(d, w)
    do j = 1, m
      if (j == i) cycle
      d = b(j)%r - b(i)%r
      w = b(j)%mass*(d%x**2 + d%y**2 + d%z**2 + 1d-2)**(-1.5d0)
      ax = ax + w*d%x; ay = ay + w*d%y; az = az + w*d%z
    end do
    b(i)%v = vec(ax, ay, az)
  end do
  y(:3*m) = [b%v%x, b%v%y, b%v%z]
end subroutine
