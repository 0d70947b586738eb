! A radix-2 transform, one launch for each stage.
subroutine fft(n, x, y, k)
  use iso_fortran_env, only: real64
  implicit none
  integer, parameter :: bits = 6, m = 2**bits
  real(real64), parameter :: pi = 4*atan(1.0_real64)
  complex(real64), parameter :: im = (0, 1)
  integer :: n, k(n), i, r, b, half, g, j
  real(real64) :: x(n), y(n)
  complex(real64) :: z(0:m-1), w, t
  !$acc data copyout(z)
  !$acc parallel loop
  do i = 0, m - 1
    r = 0
    do b = 0, bits - 1
      if (btest(i, b)) r = ibset(r, bits - 1 - b)
    end do
    z(r) = dcmplx(x(i + 1), y(i + 1))
  end do
  half = 1
  do while (half < m)
    !$acc parallel loop collapse(2) private(w, t)
    do g = 0, m - 1, 2*half
      do j = 0, half - 1
        w = exp(-im*pi/half)**j
        t = w*z(g + j + half)
        z(g + j + half) = z(g + j) - t
        z(g + j) = z(g + j) + t
      end do
    end do
    half = ishft(half, 1)
  end do
  !$acc end data
  x(:m) = z%re/sqrt(real(m, real64))
  y(:m) = aimag(z/(1 + im))
end subroutine
