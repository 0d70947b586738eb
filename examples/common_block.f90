! The clause for `heat` comes first here, yet its common block enters the device first and leaves it last.
!   accforge compile examples/common_block.f90 -p acc-implicit-data
subroutine heat_up()
  real :: gain, heat(64)
  common /plate/ gain, heat
  integer :: i

  !$acc parallel loop copy(heat) copy(/plate/)
  do i = 1, 64
    heat(i) = heat(i) + gain
  end do
end subroutine
