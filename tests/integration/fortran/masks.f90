! WHERE, BLOCK, and a section that is passed to a contiguous dummy argument.
subroutine masks(n, x, y, k)
  implicit none
  integer :: n, k(n)
  real(8) :: x(n), y(n)
  !$acc serial
  where (k /= 0)
    k = 100/k
    where (x > 0) x = x(n:1:-1)
  elsewhere (y < 9)
    k = 77
  elsewhere
    k = -77
  end where
  where (y(2:) > y(:n - 1)) y(2:) = y(:n - 1)
  block
    real(8) :: ends(2)
    ends = x(1:n:n - 1)
    x(1:n:n - 1) = ends(2:1:-1)
  end block
  call double(y(::2), n/2)
  !$acc end serial
contains
  subroutine double(values, count)
    !$acc routine seq
    integer :: count
    real(8) :: values(count/2, 2)
    integer :: last
    do last = count/2, 2, -1
      if (values(last, 2) < 0) exit
    end do
    values(:last, :) = 2*values(:last, :)
  end subroutine
end subroutine
