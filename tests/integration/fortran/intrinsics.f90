! Elemental intrinsics and operators on integers, reals, logicals and complex numbers.
subroutine intrinsics(n, x, y, k)
  implicit none
  integer :: n, k(n), i, j
  real(8) :: x(n), y(n), u, v
  real :: s
  complex(8) :: z, w
  complex :: c
  logical :: p
  logical(1) :: q
  !$acc parallel loop private(u, v, s, z, w, c, p, q, j)
  do i = 1, n
    u = x(i)
    v = abs(y(i)) + 0.5d0
    s = real(u)
    j = k(i)
    y(i) = sin(u) + cos(u) + tan(u/9) + exp(-v) + log(v) + log10(v) + sqrt(v) + atan2(u, v) + atan(u) + tanh(u)
    y(i) = y(i) + asin(1/(v + 1)) + acos(1/(v + 1)) + sinh(u/9) + cosh(u/9) + asinh(u) + acosh(v + 1) + atanh(1/(v + 1))
    y(i) = y(i) + erf(u) + erfc(u) + gamma(1 + 1/v) + log_gamma(v) + hypot(u, v) + hypot(s, 2.) + bessel_j0(u)
    y(i) = y(i) + mod(u, v) + modulo(u, v) + modulo(s, -2.) + sign(v, u) + dim(u, v) + aint(u) + anint(u) + anint(s)
    y(i) = y(i) + u**2 + v**u + v**mod(j, 4) + s**3 + max(u, v, 1d0) + min(s, 0.) + merge(u, v, u > v)
    z = cmplx(u, v, 8)
    w = conjg(z)*z/(z + 2) - exp(z/9) + sqrt(z) + log(z) + z**2 + (-z) + sin(z/9) + cos(z/9) + z**(0.5d0, 0.1d0)
    c = cmplx(z)/(1., 2.)
    w%im = w%im + aimag(c) + abs(c)
    x(i) = real(w) + w%im + abs(z) + merge(1, 0, z == w) + merge(1, 0, z /= w)
    p = u > 0 .neqv. mod(j, 2) == 0
    q = .not. p .or. u /= u
    k(i) = nint(u) + int(nint(s, 8)) + floor(u) + ceiling(u) + int(u) + modulo(j, 5) + mod(j, 3) + abs(j) + sign(2, j)
    k(i) = k(i) + iand(j, 6) + ior(j, 1) + ieor(j, 3) + not(j) + ishft(j, 2) + shiftr(j, 28) + popcnt(j) + leadz(j)
    k(i) = k(i) + j**2 + 2**mod(abs(j), 5) + trailz(j) + merge(7, 0, q) + merge(1, 0, btest(j, 1)) + int(j, 1) + max(j, 2)
  end do
end subroutine
