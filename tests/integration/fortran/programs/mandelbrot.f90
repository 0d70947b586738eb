! Escape times, with the inner loop written in two ways.
module mandelbrot_set
  implicit none
  integer, parameter :: limit = 30
contains
  pure integer function escape(c)
    !$acc routine seq
    complex(8), intent(in) :: c
    complex(8) :: z
    z = 0
    do escape = 0, limit - 1
      if (abs(z) > 2) return
      z = z**2 + c
    end do
  end function
end module
subroutine mandelbrot(n, x, y, k)
  use mandelbrot_set
  implicit none
  integer :: n, k(16, n/16), i, j, it
  real(8) :: x(n), y(16, n/16)
  complex(8) :: z, c
  !$acc parallel loop collapse(2) copyout(k, y)
  do j = 1, n/16
    do i = 1, 16
      c = cmplx(-2 + i*0.17d0, -1.1d0 + j*0.15d0, kind=8)
      k(i, j) = escape(c)
      z = c
      it = 0
      do while (real(z*conjg(z)) < 4 .and. it < 10)
        z = z*z + c
        it = it + 1
      end do
      y(i, j) = it + z%im
    end do
  end do
end subroutine
