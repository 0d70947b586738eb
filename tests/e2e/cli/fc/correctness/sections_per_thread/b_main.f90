! Tests host threads that each map their own sections of one array, which moves while the others launch kernels.
! flags: -fopenmp
program sections_per_thread
  use section_kernels
  implicit none
  integer :: columns(200, 8), rows(4, 200), thread, step
  columns = 1
  rows = 0
  !$omp parallel do num_threads(4) private(step)
  do thread = 1, 4
    do step = 1, 100
      call add_column(columns, thread)
      call increment_row(rows, thread)
    end do
  end do
  if (any(columns(:, 5:) /= 101)) error stop 'columns(:, 5:) /= 101'
  if (any(rows /= 100)) error stop 'rows /= 100'
  print '(a)', 'PASS'
end program
