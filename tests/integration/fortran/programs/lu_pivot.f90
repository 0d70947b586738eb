! LU factorization with partial pivoting, and a triangular solve.
subroutine lu_pivot(n, x, y, k)
  implicit none
  integer, parameter :: m = 7
  integer :: n, k(n), i, j, c, p
  real(8) :: x(n), y(n), a(m, m), t
  a = reshape(x(:m*m), shape(a))
  !$acc data copy(a)
  do c = 1, m - 1
    !$acc update self(a(c:m, c))
    p = c - 1 + maxloc(abs(a(c:m, c)), dim=1)
    k(c) = p
    y([c, p]) = y([p, c])
    !$acc parallel loop if(p /= c)
    do j = 1, m
      t = a(c, j); a(c, j) = a(p, j); a(p, j) = t
    end do
    !$acc kernels
    a(c+1:, c) = a(c+1:, c)/a(c, c)
    !$acc loop independent
    do j = c + 1, m
      !$acc loop independent
      do i = c + 1, m
        a(i, j) = a(i, j) - a(i, c)*a(c, j)
      end do
    end do
    !$acc end kernels
  end do
  !$acc serial copy(y(1:m))
  do i = 2, m
    y(i) = y(i) - dot_product(a(i, :i-1), y(:i-1))
  end do
  do i = m, 1, -1
    y(i) = (y(i) - sum(a(i, i+1:)*y(i+1:m)))/a(i, i)
  end do
  !$acc end serial
  !$acc end data
end subroutine
