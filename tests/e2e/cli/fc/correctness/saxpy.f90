! Tests one parallel loop with explicit data clauses.
program saxpy
  implicit none
  real :: x(1000), y(1000)
  integer :: i
  x = [(i, i = 1, 1000)]; y = 1
  !$acc parallel loop copyin(x) copy(y)
  do i = 1, 1000
    y(i) = 2 * x(i) + y(i)
  end do
  if (any(y /= 2 * x + 1)) error stop 'y /= 2 * x + 1'
  print '(a)', 'PASS'
end program
