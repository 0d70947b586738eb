! A smoother with optional weights, mask and scale.
module smoothing
  implicit none
contains
  pure real(8) function limited(v, cap)
    !$acc routine seq
    real(8), intent(in) :: v
    real(8), intent(in), optional :: cap
    limited = v
    if (present(cap)) limited = sign(min(abs(v), cap), v)
  end function
  subroutine smooth(a, b, weights, mask, cap)
    real(8), intent(in) :: a(:)
    real(8), intent(inout) :: b(:)
    real(8), intent(in), optional :: weights(:), cap
    logical, intent(in), optional :: mask(size(a))
    real(8) :: v
    integer :: i
    !$acc parallel loop copyin(a, weights) copy(b)
    do i = 2, size(a) - 1
      v = sum(a(i-1:i+1))/3
      if (present(weights)) v = v*weights(i)
      if (present(mask)) then
        if (.not. mask(i)) v = 0
      end if
      b(i) = b(i) + limited(v, cap)
    end do
  end subroutine
end module
subroutine optional_arguments(n, x, y, k)
  use smoothing
  implicit none
  integer :: n, k(n)
  real(8) :: x(n), y(n)
  call smooth(x, y)
  call smooth(x, y, weights=0.01d0*k)
  call smooth(x, y, mask=k > 20, cap=0.7d0)
end subroutine
