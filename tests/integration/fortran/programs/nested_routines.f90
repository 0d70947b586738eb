! Row norms through gang, worker and vector routines.
module row_routines
  implicit none
contains
  real(8) function norm(v)
    !$acc routine vector
    real(8), intent(in) :: v(:)
    real(8) :: s
    integer :: i
    s = 0
    !$acc loop vector reduction(+:s)
    do i = 1, size(v)
      s = s + v(i)**2
    end do
    norm = sqrt(s)
  end function
  subroutine normalize(a)
    !$acc routine worker
    real(8), intent(inout) :: a(:, :)
    real(8) :: length
    integer :: i, j
    !$acc loop worker private(length)
    do j = 1, size(a, 2)
      length = norm(a(:, j))
      !$acc loop vector
      do i = 1, size(a, 1)
        a(i, j) = a(i, j)/length
      end do
    end do
  end subroutine
  subroutine normalize_all(a)
    !$acc routine gang
    real(8), intent(inout) :: a(:, :, :)
    integer :: l
    !$acc loop gang
    do l = 1, size(a, 3)
      call normalize(a(:, :, l))
    end do
  end subroutine
end module
subroutine nested_routines(n, x, y, k)
  use row_routines
  implicit none
  integer :: n, k(n)
  real(8) :: x(10, 6, n/60), y(n)
  !$acc parallel num_gangs(3) num_workers(2) vector_length(32)
  call normalize_all(x)
  !$acc end parallel
end subroutine
