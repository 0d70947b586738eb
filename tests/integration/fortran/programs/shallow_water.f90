! The shallow water equations in the old style: common blocks, implicit types and labels.
subroutine shallow_water(n, x, y, k)
  implicit real*8 (a-h, o-z)
  parameter (mx = 16, my = 15)
  dimension x(mx, my), y(mx, my), k(n)
  common /fields/ u(mx, my), v(mx, my), h(mx, my)
  common /consts/ dt, g, nsteps
  data depth /10d0/
  dt = 0.01d0
  g = 9.81d0
  nsteps = 2
  do 10 j = 1, my
  do 10 i = 1, mx
    u(i,j) = 0
    v(i,j) = 0
    h(i,j) = depth + x(i,j)
10 continue
  !$acc data copy(/fields/)
  do 20 it = 1, nsteps
    call water_step
20 continue
  !$acc end data
  y = h + u - v
end
subroutine water_step
  implicit real*8 (a-h, o-z)
  parameter (mx = 16, my = 15)
  common /fields/ u(mx, my), v(mx, my), h(mx, my)
  common /consts/ dt, g, nsteps
  slope(a, b) = g*dt*(a - b)
  !$acc kernels present(u, v, h)
  do 10 j = 1, my - 1
    do 11 i = 1, mx - 1
      u(i,j) = u(i,j) - slope(h(i+1,j), h(i,j))
      v(i,j) = v(i,j) - slope(h(i,j+1), h(i,j))
11  continue
10 continue
  u(mx, :) = u(1, :)
  do j = 2, my
    do i = 2, mx
      h(i,j) = h(i,j) - dt*h(i,j)*(u(i,j) - u(i-1,j) + v(i,j) - v(i,j-1))
    end do
  end do
  !$acc end kernels
end
