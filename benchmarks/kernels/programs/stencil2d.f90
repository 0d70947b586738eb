subroutine stencil2d(repeats, nx, ny, u, v)
  implicit none
  integer, intent(in) :: repeats, nx, ny
  real(8), intent(in) :: u(nx, ny)
  real(8), intent(inout) :: v(nx, ny)
  integer :: i, j, round
  !$acc data copyin(u) copy(v)
  do round = 1, repeats
    !$acc parallel loop collapse(2)
    do j = 2, ny - 1
      do i = 2, nx - 1
        v(i, j) = 0.25d0 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1))
      end do
    end do
  end do
  !$acc end data
end subroutine
