subroutine arrays(n, m, a, r)
  implicit none
  integer :: n, m, j, k
  real(8) :: a(n, m), r(n, m), s, v(0:m - 1), fixed(40)
  real(8), allocatable :: b(:, :)
  logical :: found
  allocate (b(n, m))
  !$acc kernels
  b = 2*a + 1  ! gang, vector
  r(2:n:2, :) = b(1:n - 1:2, :)  ! gang, vector
  a(2:, :) = a(:n - 1, :)  ! gang, vector
  b = b - b(3, 3)  ! gang, vector
  where (a > 20)
    a = -a  ! gang, vector
  elsewhere (a < -20)
    b = 0
  elsewhere
    a = b
  end where
  s = sum(a*b) + dot_product(a(:, 1), b(:, 2))  ! gang, vector
  r(1, 1) = s
  r(1, 2) = maxval(a) - minval(b, mask=a > 0)  ! gang, vector
  r(1, 3) = maxval(a, mask=a > 1d6)/huge(s) + minval(a(:0, :))/huge(s)*3
  found = any(a == 1d6) .or. all(b < 1d6)  ! gang, vector
  k = count(a > 0)  ! gang, vector
  r(1, 4) = merge(k, -k, found)
  v = sum(a, dim=1)  ! gang, vector
  r(3, :) = v
  fixed = 3  ! gang, vector
  r(5, 1) = sum(fixed)
  r(5, 2) = maxloc(a(:, 3), dim=1)  ! sequential
  do j = 1, m  ! gang
    b(:, j) = a(:, j) + j  ! vector
    r(7, j) = sum(b(:, j))  ! vector
  end do
  !$acc end kernels
  a = a + b
end subroutine
