subroutine matvec(repeats, m, n, a, x, y)
  implicit none
  integer, intent(in) :: repeats, m, n
  real(8), intent(in) :: a(m, n), x(n)
  real(8), intent(out) :: y(m)
  real(8) :: total
  integer :: i, j, round
  !$acc data copyin(a, x) copyout(y)
  do round = 1, repeats
    !$acc parallel loop private(total)
    do i = 1, m
      total = 0
      !$acc loop reduction(+:total)
      do j = 1, n
        total = total + a(i, j) * x(j)
      end do
      y(i) = total
    end do
  end do
  !$acc end data
end subroutine
