! A square plate whose temperatures stay on the device between calls.
module plate
  implicit none
  integer, parameter :: dp = kind(1.0d0)
  real(dp), allocatable :: temperature(:, :), next(:, :)
  real(dp) :: diffusivity
  !$acc declare create(diffusivity)

contains

  subroutine create_plate(n)
    integer, intent(in) :: n

    allocate (temperature(0:n + 1, 0:n + 1), next(n, n))
    temperature = 0
    temperature(:, 0) = 100
    !$acc enter data copyin(temperature) create(next)
  end subroutine

  subroutine fetch_plate()
    !$acc exit data copyout(temperature) delete(next)
  end subroutine
end module
