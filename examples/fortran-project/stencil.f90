! The kernel in solver.f90 calls this routine.
module stencil
  use plate, only: dp, diffusivity
  implicit none

contains

  pure function diffused(centre, neighbours)
    !$acc routine seq
    real(dp), value :: centre, neighbours
    real(dp) :: diffused

    diffused = centre + diffusivity*(neighbours - 4*centre)
  end function
end module
