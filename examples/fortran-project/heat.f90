! Heat spreads into a plate from one hot edge.
program heat
  use plate
  use solver
  implicit none
  integer, parameter :: n = 32
  integer :: step
  real(dp) :: change

  diffusivity = 0.2_dp
  !$acc update device(diffusivity)
  call create_plate(n)
  do step = 1, 40
    call advance(n, change)
    if (mod(step, 10) == 0) print '("step ", i3, ": largest change ", es12.5)', step, change
  end do
  call fetch_plate()
  call report('The middle of the plate, from the hot edge inwards', 8, temperature(n/2, 1:8))
end program
