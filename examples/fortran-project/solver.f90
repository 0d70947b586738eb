module solver
  use plate
  use stencil
  implicit none

contains

  ! Advances by one time step, and gives the largest change of a cell.
  subroutine advance(n, change)
    integer, intent(in) :: n
    real(dp), intent(out) :: change
    integer :: i, j

    change = 0
    !$acc parallel loop collapse(2) present(temperature, next) reduction(max:change)
    do j = 1, n
      do i = 1, n
        next(i, j) = diffused(temperature(i, j), &
                              temperature(i - 1, j) + temperature(i + 1, j) + temperature(i, j - 1) + temperature(i, j + 1))
        change = max(change, abs(next(i, j) - temperature(i, j)))
      end do
    end do

    !$acc parallel loop collapse(2) present(temperature, next)
    do j = 1, n
      do i = 1, n
        temperature(i, j) = next(i, j)
      end do
    end do
  end subroutine
end module
