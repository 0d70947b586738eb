subroutine dot(repeats, x, y, total)
  implicit none
  integer, intent(in) :: repeats
  real(8), intent(in) :: x(:), y(:)
  real(8), intent(inout) :: total
  integer :: i, round
  !$acc data copyin(x, y)
  do round = 1, repeats
    !$acc parallel loop reduction(+:total)
    do i = 1, size(x)
      total = total + x(i) * y(i)
    end do
  end do
  !$acc end data
end subroutine
