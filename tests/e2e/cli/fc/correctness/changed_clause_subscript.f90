! Tests that a component reference uses the current value of a subscript that its data clause names too.
program changed_clause_subscript
  implicit none
  type level_type
    integer :: values(4)
  end type
  type(level_type) :: levels(3)
  integer :: i, j
  do j = 1, 3
    levels(j)%values = j
  end do
  j = 1
  !$acc data copy(levels)
  !$acc serial present(levels(j)%values)
  levels(j)%values(1) = 8
  j = 2
  levels(j)%values(1) = 9
  !$acc end serial
  j = 1
  !$acc parallel loop present(levels(j)%values(2:3))
  do j = 1, 3
    levels(j)%values(2) = -j
  end do
  !$acc end data
  if (any(levels%values(1) /= [8, 9, 3])) error stop 'assigned subscript'
  if (any(levels%values(2) /= [-1, -2, -3])) error stop 'loop variable as subscript'

  j = 3
  !$acc parallel loop copy(levels(j)%values)
  do i = 1, 4
    if (i == 0) j = 1
    levels(j)%values(i) = 7
  end do
  if (any(levels(3)%values /= 7) .or. levels(1)%values(1) /= 8) error stop 'unchanged subscript'
  print '(a)', 'PASS'
end program
