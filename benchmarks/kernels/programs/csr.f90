subroutine csr(repeats, rows, start, column, entry, x, y)
  implicit none
  integer, intent(in) :: repeats, rows, start(rows + 1), column(start(rows + 1) - 1)
  real(8), intent(in) :: entry(start(rows + 1) - 1), x(rows)
  real(8), intent(out) :: y(rows)
  real(8) :: total
  integer :: i, k, round
  !$acc data copyin(start, column, entry, x) copyout(y)
  do round = 1, repeats
    !$acc parallel loop private(total)
    do i = 1, rows
      total = 0
      !$acc loop reduction(+:total)
      do k = start(i), start(i + 1) - 1
        total = total + entry(k) * x(column(k))
      end do
      y(i) = total
    end do
  end do
  !$acc end data
end subroutine
