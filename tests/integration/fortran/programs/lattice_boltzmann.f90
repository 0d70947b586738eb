! D2Q9 collision and streaming, with constant tables and private arrays.
module lattice
  implicit none
  integer, parameter :: cx(0:8) = [0, 1, 0, -1, 0, 1, -1, -1, 1], cy(0:8) = [0, 0, 1, 0, -1, 1, 1, -1, -1]
  real(8), parameter :: w(0:8) = [4d0/9, spread(1d0/9, 1, 4), spread(1d0/36, 1, 4)]
  integer :: opposite(0:8) = [0, 3, 4, 1, 2, 7, 8, 5, 6]
  !$acc declare copyin(opposite)
end module
subroutine lattice_boltzmann(n, x, y, k)
  use lattice
  implicit none
  integer, parameter :: nx = 16, ny = 15
  integer :: n, k(nx, ny), i, j, q, step
  real(8) :: x(nx, ny), y(nx, ny), rho, u(2), cu(0:8), feq(0:8)
  real(8), allocatable :: f(:, :, :), g(:, :, :), spare(:, :, :)
  logical :: wall(nx, ny)
  allocate(f(0:8, nx, ny), g(0:8, nx, ny))
  wall = mod(k, 7) == 0
  forall (q = 0:8) f(q, :, :) = w(q)*(1 + 0.01d0*x)
  !$acc enter data copyin(f, wall) create(g)
  do step = 1, 2
    !$acc parallel loop gang vector collapse(2) private(u, cu, feq) default(present)
    do j = 1, ny
      do i = 1, nx
        rho = sum(f(:, i, j))
        u = [sum(f(:, i, j)*cx), sum(f(:, i, j)*cy)]/rho
        cu = 3*(cx*u(1) + cy*u(2))
        feq = w*rho*(1 + cu + cu**2/2 - 1.5d0*norm2(u)**2)
        !$acc loop seq
        do q = 0, 8
          if (wall(i, j)) then
            g(q, modulo(i + cx(q) - 1, nx) + 1, modulo(j + cy(q) - 1, ny) + 1) = f(opposite(q), i, j)
          else
            g(q, modulo(i + cx(q) - 1, nx) + 1, modulo(j + cy(q) - 1, ny) + 1) = 0.2d0*f(q, i, j) + 0.8d0*feq(q)
          end if
        end do
      end do
    end do
    call move_alloc(f, spare); call move_alloc(g, f); call move_alloc(spare, g)
  end do
  !$acc exit data copyout(f) delete(g, wall)
  y = sum(f, dim=1)
end subroutine
