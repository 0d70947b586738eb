! Sections with strides, as arguments of assumed and explicit shape and as pointer targets.
module strided_blas
  implicit none
contains
  subroutine axpy(a, v, w)
    real(8), intent(in) :: a, v(:)
    real(8), intent(inout) :: w(0:)
    integer :: i
    !$acc parallel loop
    do i = 1, size(v)
      w(i - 1) = w(i - 1) + a*v(i)
    end do
  end subroutine
  subroutine scal(m, a, v)
    integer :: m, i
    real(8) :: a, v(*)
    !$acc parallel loop copy(v(1:m))
    do i = 1, m
      v(i) = a*v(i)
    end do
  end subroutine
end module
subroutine strided_sections(n, x, y, k)
  use strided_blas
  implicit none
  integer :: n, k(n), i
  real(8) :: x(n), y(12, n/12)
  real(8), target :: z(n)
  real(8), pointer :: odd(:), flat(:, :)
  call axpy(2d0, x(n:1:-12), y(3, :))
  call scal(n/12, 3d0, y(5, :))
  call scal(12, -1d0, y(1, 2))
  !$acc data copy(x, y)
  call axpy(0.5d0, y(7, :), x(2::12))
  !$acc end data
  z = x
  odd => z(1::2)
  !$acc parallel loop
  do i = 1, n/2
    odd(i) = odd(i) + z(2*i)
  end do
  flat(0:1, 1:n/2) => z
  !$acc kernels
  flat(1, :) = flat(1, :) - flat(0, :)
  !$acc end kernels
  x = z
end subroutine
