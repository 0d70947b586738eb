subroutine stencil3d(repeats, u, v)
  implicit none
  integer, intent(in) :: repeats
  real(8), intent(in) :: u(:, :, :)
  real(8), intent(inout) :: v(:, :, :)
  integer :: i, j, k, round
  !$acc data copyin(u) copy(v)
  do round = 1, repeats
    !$acc kernels
    do k = 2, size(u, 3) - 1
      do j = 2, size(u, 2) - 1
        do i = 2, size(u, 1) - 1
          v(i, j, k) = u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) &
                     + u(i, j, k - 1) + u(i, j, k + 1) - 6 * u(i, j, k)
        end do
      end do
    end do
    !$acc end kernels
  end do
  !$acc end data
end subroutine
