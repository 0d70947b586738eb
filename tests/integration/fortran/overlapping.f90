! Statements whose two sides overlap, constructors of no constant size, and pointers into one array.
subroutine overlapping(n, x, y, k)
  implicit none
  integer :: n, k(n), i, j
  real(8) :: x(n), y(n), a(4, 4)
  real(8), target :: z(n)
  real(8), pointer :: odd(:), inner(:)
  a = reshape(x, [4, 4])
  forall (i = 1:4, j = 1:4, i /= j) a(i, j) = a(j, i) + i
  forall (i = n:2:-2)
    x(i) = x(i - 1) + x(n + 2 - i)
    y(i) = x(i)
  end forall
  forall (i = 1:4)
    forall (j = 1:i) a(i, j) = sum(a(:, j))
  end forall
  !$acc serial
  forall (i = 2:n) k(i) = k(i - 1)
  k([3, 1, 2]) = 2*k(1:3)
  k(5:8) = maxloc(a, dim=2)
  a = eoshift(a, [1, 0, -1, 2], 7d0, dim=2)
  !$acc end serial
  y(1:22) = [a, [((real(i*j, 8), i = 1, j), j = 1, 3)]]
  z = x
  odd => z(1:n-1:2)
  inner => z(2:n-2)
  !$acc parallel loop
  do i = 2, n/2 - 1
    inner(2*i - 1) = odd(i) + inner(2*i - 1) + abs(sinh(cmplx(odd(i), 1, 8))*cosh(cmplx(1, odd(i), 8)))
  end do
  x = z
end subroutine
