subroutine nbody(repeats, n, body, pull)
  implicit none
  integer, intent(in) :: repeats, n
  real, intent(in) :: body(n, 4)  ! x, y, z and mass
  real, intent(out) :: pull(n, 3)
  real :: dx, dy, dz, ax, ay, az, inverse, weight
  integer :: i, j, round
  !$acc data copyin(body) copyout(pull)
  do round = 1, repeats
    !$acc parallel loop private(ax, ay, az)
    do i = 1, n
      ax = 0; ay = 0; az = 0
      !$acc loop private(dx, dy, dz, inverse, weight) reduction(+:ax, ay, az)
      do j = 1, n
        dx = body(j, 1) - body(i, 1)
        dy = body(j, 2) - body(i, 2)
        dz = body(j, 3) - body(i, 3)
        inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + 0.01)
        weight = body(j, 4) * inverse * inverse * inverse
        ax = ax + weight * dx
        ay = ay + weight * dy
        az = az + weight * dz
      end do
      pull(i, 1) = ax; pull(i, 2) = ay; pull(i, 3) = az
    end do
  end do
  !$acc end data
end subroutine
