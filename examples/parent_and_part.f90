! The clause for a part comes first here, yet the whole enters the device first and leaves it last.
!   accforge compile examples/parent_and_part.f90 -p acc-implicit-data
subroutine heat_up()
  type plate
    real :: gain
    real :: heat(64)
  end type
  type(plate), save :: p
  integer :: i

  !$acc parallel loop copy(p%heat) copy(p)
  do i = 1, 64
    p%heat(i) = p%heat(i) + p%gain
  end do
end subroutine
