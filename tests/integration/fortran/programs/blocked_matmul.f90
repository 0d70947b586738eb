! A product in blocks that each gang keeps in private arrays.
subroutine blocked_matmul(n, x, y, k)
  implicit none
  integer, parameter :: m = 12, t = 4
  integer :: n, k(n), ib, jb, lb, i, j
  real(8) :: x(m, *), y(m, *), c(m, m), left(t, t), right(t, t)
  !$acc parallel loop gang collapse(2) private(left, right) copyin(x(:, :m), y(:, :m)) copyout(c) vector_length(32)
  do jb = 0, m - 1, t
    do ib = 0, m - 1, t
      !$acc cache(left, right)
      c(ib+1:ib+t, jb+1:jb+t) = 0
      do lb = 0, m - 1, t
        !$acc loop vector collapse(2)
        do j = 1, t
          do i = 1, t
            left(i, j) = x(ib + i, lb + j)
            right(i, j) = y(lb + i, jb + j)
          end do
        end do
        !$acc loop vector collapse(2)
        do j = 1, t
          do i = 1, t
            c(ib + i, jb + j) = c(ib + i, jb + j) + dot_product(left(i, :), right(:, j))
          end do
        end do
      end do
    end do
  end do
  y(:, :m) = c
end subroutine
