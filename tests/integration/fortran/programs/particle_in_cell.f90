! Deposit and push, with a module's structure of arrays and pointer components.
module plasma
  implicit none
  type species
    integer :: count
    real(8) :: charge
    real(8), pointer, contiguous :: x(:), v(:)
  end type
  type(species) :: electrons
  real(8), allocatable :: density(:)
end module
subroutine particle_in_cell(n, x, y, k)
  use plasma
  use ieee_arithmetic, only: ieee_is_nan, ieee_is_finite
  implicit none
  integer :: n, k(n), p, cell
  real(8) :: x(n), y(n), part
  electrons%count = n; electrons%charge = -1
  allocate(electrons%x(n), electrons%v(n), density(-4:4))
  electrons%x = x; electrons%v = y; density = 0
  !$acc data copyin(electrons) copy(electrons%x, electrons%v, density)
  !$acc parallel loop
  do p = 1, electrons%count
    cell = floor(electrons%x(p)); part = electrons%x(p) - cell
    !$acc atomic
    density(cell) = density(cell) + electrons%charge*(1 - part)
    !$acc atomic
    density(cell + 1) = density(cell + 1) + electrons%charge*part
  end do
  !$acc parallel loop
  do p = 1, electrons%count
    cell = floor(electrons%x(p))
    if (ieee_is_finite(electrons%v(p))) electrons%v(p) = electrons%v(p) + 0.01d0*(density(cell + 1) - density(cell))
    electrons%x(p) = modulo(electrons%x(p) + electrons%v(p) + 4, 8d0) - 4
  end do
  !$acc end data
  if (any(ieee_is_nan(density))) error stop
  x = electrons%x; y = electrons%v
  k(1) = merge(lbound(density, 1), 0, associated(electrons%x) .and. .not. associated(electrons%x, electrons%v))
  deallocate(electrons%x, electrons%v, density)
end subroutine
