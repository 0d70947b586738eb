! Tests tile on loop variables that are narrower than the tile sizes, up to the end of their range.
program tile_narrow_variables
  implicit none
  integer(1) :: i
  integer(2) :: j
  integer :: visit_count(-128:126, 32760:32766)
  visit_count = 0
  !$acc parallel loop tile(200, 4)
  do j = 32766, 32760, -1
    do i = -128, 126
      visit_count(i, j) = visit_count(i, j) + 1
    end do
  end do
  if (any(visit_count /= 1)) error stop 'an iteration did not run exactly once'
  print '(a)', 'PASS'
end program
