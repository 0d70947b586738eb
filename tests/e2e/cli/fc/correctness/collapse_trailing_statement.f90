! Tests a statement after the inner loop of collapse(2). The clause then applies to one loop.
program collapse_trailing_statement
  implicit none
  integer :: row, column, grid(8, 6), boundary(6)
  grid = 0; boundary = 0
  !$acc parallel loop collapse(2) copy(grid, boundary)
  do column = 1, 6
    do row = 1, 8
      grid(row, column) = row + column
    end do
    boundary(column) = column
  end do
  if (sum(grid) /= 384) error stop 'sum(grid) /= 384'
  if (sum(boundary) /= 21) error stop 'sum(boundary) /= 21: the trailing statement did not execute'
  print '(a)', 'PASS'
end program
