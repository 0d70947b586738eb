! Heat spreads through a plate whose edges are held at fixed temperatures.
! The plate stays on the device, and each sweep sends back one number.
subroutine jacobi(n, plate, tolerance, max_sweeps, sweeps)
  implicit none
  integer, intent(in) :: n, max_sweeps
  real, intent(inout) :: plate(n, n)
  real, intent(in) :: tolerance
  integer, intent(out) :: sweeps
  real :: next(n, n), change
  integer :: i, j

  sweeps = 0
  !$acc data copy(plate) create(next)
  do while (sweeps < max_sweeps)
    change = 0.0
    !$acc parallel loop collapse(2) reduction(max:change)
    do j = 2, n - 1
      do i = 2, n - 1
        next(i, j) = 0.25 * (plate(i - 1, j) + plate(i + 1, j) &
                           + plate(i, j - 1) + plate(i, j + 1))
        change = max(change, abs(next(i, j) - plate(i, j)))
      end do
    end do

    !$acc parallel loop collapse(2)
    do j = 2, n - 1
      do i = 2, n - 1
        plate(i, j) = next(i, j)
      end do
    end do
    sweeps = sweeps + 1
    if (change < tolerance) exit
  end do
  !$acc end data
end subroutine
