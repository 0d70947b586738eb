! Three-dimensional diffusion with halo cells, swapping pointers between steps.
subroutine heat_halo(n, x, y, k)
  implicit none
  integer, parameter :: dp = kind(1.d0), nx = 8, ny = 6, nz = 5
  integer :: n, k(n), i, j, l, step
  real(dp) :: x(n), y(n)
  real(dp), allocatable, target :: u0(:, :, :), u1(:, :, :)
  real(dp), pointer :: old(:, :, :), new(:, :, :), tmp(:, :, :)
  allocate(u0(0:nx+1, 0:ny+1, -1:nz), source=0.0_dp)
  allocate(u1, mold=u0)
  u1 = 0
  u0(1:nx, 1:ny, 0:nz-1) = reshape(x, [nx, ny, nz])
  old => u0
  new => u1
  !$acc data copy(u0, u1)
  do step = 1, 3
    !$acc parallel loop collapse(3) present(old, new)
    do l = 0, nz - 1
      do j = 1, ny
        do i = 1, nx
          new(i,j,l) = old(i,j,l) + 0.1_dp*(old(i-1,j,l) + old(i+1,j,l) + old(i,j-1,l) + old(i,j+1,l) &
                                          + old(i,j,l-1) + old(i,j,l+1) - 6*old(i,j,l))
        end do
      end do
    end do
    tmp => old; old => new; new => tmp
  end do
  !$acc end data
  y = reshape(old(1:nx, 1:ny, 0:nz-1), [n])
  deallocate(u0, u1)
end subroutine
