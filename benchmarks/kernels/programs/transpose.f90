subroutine transposed(repeats, m, n, a, b)
  implicit none
  integer, intent(in) :: repeats, m, n
  real(8), intent(in) :: a(m, n)
  real(8), intent(out) :: b(n, m)
  integer :: i, j, round
  !$acc data copyin(a) copyout(b)
  do round = 1, repeats
    !$acc parallel loop tile(16, 16)
    do i = 1, m
      do j = 1, n
        b(j, i) = a(i, j)
      end do
    end do
  end do
  !$acc end data
end subroutine
