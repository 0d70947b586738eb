! An array of patches, each with its own allocatable parts, copied by hand.
subroutine deep_copy(n, x, y, k)
  implicit none
  type patch
    integer :: cells
    real(8), allocatable :: q(:)
    real(8), pointer :: flux(:) => null()
  end type
  type level
    type(patch), allocatable :: patches(:)
  end type
  integer :: n, k(n), p, i, status
  real(8) :: x(n), y(n)
  type(level) :: grid
  allocate(grid%patches(4), stat=status)
  if (status /= 0) stop 'no memory'
  !$acc enter data copyin(grid)
  do p = 1, 4
    grid%patches(p)%cells = 10*p
    grid%patches(p)%q = x(p:p + 10*p - 1)
    allocate(grid%patches(p)%flux(0:10*p))
  end do
  !$acc enter data copyin(grid%patches)
  do p = 1, 4
    !$acc enter data copyin(grid%patches(p)%q) create(grid%patches(p)%flux)
  end do
  !$acc parallel loop gang present(grid)
  do p = 1, size(grid%patches)
    !$acc loop vector
    do i = 0, grid%patches(p)%cells
      grid%patches(p)%flux(i) = grid%patches(p)%q(max(i, 1))**2/2
    end do
    !$acc loop vector
    do i = 1, grid%patches(p)%cells
      grid%patches(p)%q(i) = grid%patches(p)%q(i) - (grid%patches(p)%flux(i) - grid%patches(p)%flux(i - 1))
    end do
  end do
  do p = 1, 4
    !$acc exit data copyout(grid%patches(p)%q) delete(grid%patches(p)%flux)
    y(50*p - 49:50*p - 50 + 10*p) = grid%patches(p)%q
    deallocate(grid%patches(p)%flux)
  end do
  !$acc exit data delete(grid%patches)
  !$acc exit data delete(grid)
  deallocate(grid%patches)
  k(1) = merge(1, 0, allocated(grid%patches))
end subroutine
