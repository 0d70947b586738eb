! A pipeline that moves and computes blocks of columns on several queues.
subroutine async_blocks(n, x, y, k)
  implicit none
  integer :: n, k(n), block, lo, hi, q, i, j
  real(8) :: x(20, n/20), y(20, n/20), total
  total = 0
  !$acc data create(x, y) copy(total)
  do block = 1, 4
    lo = 3*block - 2; hi = lo + 2; q = mod(block, 2) + 1
    !$acc update device(x(:, lo:hi)) async(q)
    !$acc parallel loop gang async(q)
    do j = lo, hi
      !$acc loop vector
      do i = 1, 20
        y(i, j) = atan2(x(i, j), real(block, 8))
      end do
    end do
    !$acc update host(y(:, lo:hi)) async(q)
  end do
  !$acc parallel loop collapse(2) reduction(+:total) wait(1, 2) async(3)
  do j = 1, n/20
    do i = 1, 20
      total = total + y(i, j)
    end do
  end do
  !$acc wait
  !$acc end data
  x(1, 1) = total
end subroutine
