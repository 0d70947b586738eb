! Sections, array expressions and transformational intrinsics inside a loop.
subroutine array_syntax(n, x, y, k)
  implicit none
  integer :: n, k(n), i
  real(8) :: x(n), y(n), a(-1:2, 3), b(0:3), c(3), m(3, 3)
  !$acc parallel loop private(a, b, c, m)
  do i = 1, n
    a = x(i)
    b = [1d0, y(i), 3d0, x(i)]
    c = (/ 0.5d0, -2d0, 4d0 /)
    a(:, 2) = a(:, 1)*b + 1
    a(0:, 3) = a(:1, 2) - c
    b(1:3) = b(0:2) + b(1:3)
    b = b(3:0:-1)
    a(2, :) = a(2, :)/(1 + abs(a(2, 1)))
    b = cshift(b, k(i))
    a = a + cshift(a, -1, dim=2)
    m = matmul(transpose(a), a)
    c = matmul(m, c)/100 + sum(a, dim=1) + maxval(m, 2)
    x(i) = sum(a) + product(c/50) + maxval(b) - minval(a(::2, 2:)) + dot_product(b, a(:, 3)) + sum(b**2, mask=b > 2)
    y(i) = max(-50d0, maxval(a, mask=a < 0)) + sum(b(2:1)) + c(2) + sum(x(i:i))
    k(i) = count(a > 1) + merge(10, 0, any(b < 0)) + merge(100, 0, all(c > 0)) + size(a(0:, :)) + lbound(a, 1)
    k(i) = k(i) + 1000*maxloc(b, 1) + sum(minloc(a, mask=a > 3)*[10000, 100000])
  end do
end subroutine
