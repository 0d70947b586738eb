module section_kernels
  implicit none
contains
  subroutine add_column(a, column)
    integer :: a(:, :), column, i
    !$acc parallel loop copyin(a(:, column)) copy(a(:, column + 4))
    do i = 1, size(a, 1)
      a(i, column + 4) = a(i, column + 4) + a(i, column)
    end do
  end subroutine
  subroutine increment_row(a, row)
    integer :: a(:, :), row, j
    !$acc parallel loop copy(a(row, :))
    do j = 1, size(a, 2)
      a(row, j) = a(row, j) + 1
    end do
  end subroutine
end module
