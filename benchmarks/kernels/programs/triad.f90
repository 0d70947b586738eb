subroutine triad(repeats, n, s, a, b, c)
  implicit none
  integer, intent(in) :: repeats, n
  real(8), intent(in) :: s, b(n), c(n)
  real(8), intent(out) :: a(n)
  integer :: i, round
  !$acc data copyin(b, c) copyout(a)
  do round = 1, repeats
    !$acc parallel loop
    do i = 1, n
      a(i) = b(i) + s * c(i)
    end do
  end do
  !$acc end data
end subroutine
