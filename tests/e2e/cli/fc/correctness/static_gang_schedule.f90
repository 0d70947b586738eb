! Tests that loops with gang(static:) give the same iterations to the same gang, whatever their levels and shapes.
program static_gang_schedule
  implicit none
  integer, parameter :: n = 40, m = 15
  integer :: i, j, flat(n * m), rows(3, n * m), grid(n, m), transposed(m, n)
  flat = -1; grid = -1
  !$acc parallel num_gangs(4) vector_length(32)
  !$acc loop gang(static:1) vector
  do i = 1, n * m
    flat(i) = i
  end do
  !$acc loop gang(static:1)
  do i = 1, n * m
    !$acc loop vector
    do j = 1, 3
      rows(j, i) = flat(i) * j
    end do
  end do
  !$acc end parallel
  if (any(rows(3, :) /= [(3 * i, i = 1, n * m)])) error stop 'loops with different levels have different schedules'

  ! The contiguous subscript is i in the first loop and j in the second.
  !$acc parallel num_gangs(4) vector_length(32)
  !$acc loop gang(static:*) vector collapse(2)
  do j = 1, m
    do i = 1, n
      grid(i, j) = i + n * (j - 1)
    end do
  end do
  !$acc loop gang(static:*) vector collapse(2)
  do j = 1, m
    do i = 1, n
      transposed(j, i) = grid(i, j)
    end do
  end do
  !$acc end parallel
  if (any(transpose(transposed) /= reshape(flat, [n, m]))) error stop 'collapsed loops have different schedules'
  print '(a)', 'PASS'
end program
