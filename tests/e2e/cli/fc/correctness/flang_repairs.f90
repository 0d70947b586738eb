! Tests valid programs that flang 22 miscompiles or crashes on. Each expected value is computed without a directive.
module declared
  implicit none
  type :: counter
  contains
    procedure, nopass :: check
  end type
  integer :: table(6)
  !$acc declare create(table(2:4))
contains
  subroutine check(name, is_equal)
    character(*), intent(in) :: name
    logical, intent(in) :: is_equal
    if (.not. is_equal) error stop name
  end subroutine
end module

program flang_repairs
  use declared
  implicit none
  integer :: i, j
  integer, parameter :: sums(4, 3) = reshape([((i + j, i = 1, 4), j = 1, 3)], [4, 3])
  call test_hints
  call test_trailing_statements
  call test_triangular_tile
  call test_masks
  call test_concurrent_indices
  call test_declared_section
  call test_firstprivate_sections
  call check('backslash', len('a\n;') == 4)
  print '(a)', 'PASS'
contains
  subroutine test_hints
    integer, parameter :: depth = 3
    integer :: a(4, 3), b(4, 3, 2), i, j, k
    a = 0; b = 0
    !$acc parallel loop tile(2, 2) copy(a)
    !dir$ ivdep
    do j = 1, 3
      !dir$ unroll 2
      !dir$ novector
      do i = 1, 4
        a(i, j) = a(i, j) + i + j
      end do
    end do
    call check('hints in a tile', all(a == sums))
    !$acc kernels loop collapse(depth) copy(b)
    do 10 k = 1, 2
      do 10 j = 1, 3
        !dir$ vector always
        do 10 i = 1, 4
10        b(i, j, k) = b(i, j, k) + i + j
    call check('hint in a labelled nest', all(b == spread(sums, 3, 2)))
  end subroutine

  subroutine test_trailing_statements
    integer :: a(4, 3), b(4, 3, 2), counts(3, 2), i, j, k
    a = 0; b = 0; counts = 0
    !$acc parallel loop tile(4, 2) copy(a)
    do j = 1, 3
      do i = 1, 4; a(i, j) = i; end do; do i = 1, 4; a(i, j) = a(i, j) + j; end do
    end do
    call check('second inner loop', all(a == sums))
    !$acc parallel loop collapse(force:3) copy(b, counts)
    do k = 1, 2
      counts(1, k) = 0
      do j = 1, 3
        counts(j, k) = counts(j, k) + 1
        do i = 1, 4
          b(i, j, k) = b(i, j, k) + i + j
        end do
        counts(j, k) = 3 * counts(j, k)
      end do
    end do
    call check('code at each level', all(b == spread(sums, 3, 2)) .and. all(counts == 3))
    !$acc parallel loop collapse(2) copy(a)
    do j = 1, 3
      do concurrent (i = 1:4)
        a(i, j) = -a(i, j)
      end do
    end do
    call check('inner do concurrent', all(a == -sums))
  end subroutine

  subroutine test_triangular_tile
    integer :: a(4, 3), i, j
    a = 0; j = 1
    !$acc parallel loop tile(2, 2) copy(a)
    do j = 1, 3
      do i = 1, j
        a(i, j) = 1
      end do
    end do
    call check('triangular tile', all(sum(a, 1) == [1, 2, 3]))
  end subroutine

  subroutine test_masks
    integer :: a(4, 3), total, i, j
    a = sums; total = 0
    !$acc parallel loop reduction(+:total)
    named: do concurrent (i = 1:4, j = 1:3, mod(a(i, j), 2) == 0)
      if (i == 1) cycle named
      total = total + a(i, j)
    end do named
    call check('mask with cycle', total == sum(sums(2:, :), mod(sums(2:, :), 2) == 0))
    !$acc kernels
    do 20 concurrent (j = 1:3, j /= 2)
      do 20 concurrent (i = 1:4, i == j)
20      a(i, j) = 0
    !$acc end kernels
    call check('masks with a shared terminal statement', count(a == 0) == 2 .and. a(1, 1) + a(3, 3) == 0)
  end subroutine

  subroutine test_concurrent_indices
    integer :: a(4), i
    i = 77
    !$acc kernels
    do concurrent (i = 1:4)
      a(i) = i
    end do
    a(1) = i
    !$acc end kernels
    call check('outer variable of the same name', i == 77 .and. all(a == [77, 2, 3, 4]))
    !$acc parallel loop
    do concurrent (integer(8) :: wide = 1:4, wide > 2)
      a(wide) = kind(wide)
    end do
    !$acc end parallel loop
    call check('typed index', all(a == [77, 2, 8, 8]))
  end subroutine

  subroutine test_declared_section
    integer :: i
    table = 1
    !$acc update device(table(2:4))
    !$acc parallel loop present(table(2:4))
    do i = 2, 4
      table(i) = table(i) + i
    end do
    !$acc update self(table(2:4))
    call check('declared section', all(table == [1, 3, 4, 5, 1, 1]))
  end subroutine

  subroutine test_firstprivate_sections
    integer :: row(-2:6), matrix(0:3, 3), results(5), i
    row = [(i, i = -2, 6)]; matrix = sums
    !$acc parallel loop firstprivate(row(2:4), matrix(:, 2:3)) copyout(results)
    do i = 1, 5
      results(i) = i + 10 * row(4) + 100 * matrix(3, 3)
    end do
    call check('firstprivate sections', all(results == [(740 + i, i = 1, 5)]))
  end subroutine
end program
