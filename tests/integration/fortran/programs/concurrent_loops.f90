! Standard parallel loops inside OpenACC constructs, in single precision.
subroutine concurrent_loops(n, x, y, k)
  implicit none
  integer :: n, k(n), i, j
  real(8) :: x(12, n/12), y(12, n/12)
  real :: a(-5:6, n/12), peak
  a = real(x)
  peak = -huge(peak)
  !$acc kernels
  do concurrent (j = 2:n/12, i = -5:6)
    y(i + 6, j) = (a(i, j) - a(i, j - 1))**2
  end do
  !$acc end kernels
  !$acc parallel loop reduction(max:peak)
  do concurrent (j = 1:n/12, i = -5:6)
    peak = max(peak, a(i, j))
    block
      real :: rounded
      rounded = anint(a(i, j)) + aint(a(i, j))
      k(12*j + i - 6) = nint(rounded) + ceiling(a(i, j))
    end block
  end do
  do concurrent (i = 1:12)
    x(i, 1) = peak*i
  end do
end subroutine
