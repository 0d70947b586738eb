! Random walks and option prices, with a generator for each path.
module monte_carlo_random
  use iso_fortran_env
  implicit none
contains
  function uniform(state)
    !$acc routine seq
    integer(int64), intent(inout) :: state
    real(real64) :: uniform
    state = ieor(state, shiftl(state, 13))
    state = ieor(state, shiftr(state, 7))
    state = ieor(state, shiftl(state, 17))
    uniform = (ibits(state, 11, 52) + 0.5d0)*2d0**(-52)
  end function
end module
subroutine monte_carlo(n, x, y, k)
  use monte_carlo_random
  implicit none
  integer :: n, k(n), path, step
  integer(int64) :: state, hits
  real(8) :: x(n), y(n), s, u, v, payoff, worst
  hits = 0; payoff = 0; worst = huge(worst)
  !$acc parallel loop reduction(+:hits, payoff) reduction(min:worst) private(state, s, u, v)
  do path = 1, n
    state = 88172645463325252_int64 + 7919_int64*path
    s = 100
    do step = 1, 5
      u = uniform(state); v = uniform(state)
      if (hypot(u, v) < 1) hits = hits + 1
      s = s*exp(0.05d0*sqrt(-2*log(u))*cos(2*acos(-1d0)*v))
    end do
    payoff = payoff + dim(s, 100d0)
    worst = min(worst, s)
    y(path) = 0.5d0*erfc(-x(path)) + log_gamma(s) + bessel_j0(u) + gamma(v)
  end do
  x(1:3) = [real(hits, 8), payoff, worst]
end subroutine
