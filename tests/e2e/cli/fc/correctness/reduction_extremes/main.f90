! Tests each reduction operator on each type at the ends of its range, over 0 and 301 iterations.
program reduction_extremes
  use ieee_arithmetic, only: ieee_value, ieee_positive_inf, ieee_negative_zero
  implicit none
  integer :: iteration_count, failure_count = 0
  real(8) :: assumed_shape(8)
  do iteration_count = 0, 301, 301
    call test_integer_1(iteration_count)
    call test_integer_2(iteration_count)
    call test_integer_4(iteration_count)
    call test_integer_8(iteration_count)
    call test_real_4(iteration_count)
    call test_real_8(iteration_count)
    call test_storage(iteration_count, assumed_shape(::2))
  end do
  if (failure_count > 0) error stop 'a reduction differs from its expected value'
  print '(a)', 'PASS'
contains
  subroutine check(label, kind_value, n, is_expected)
    character(*), intent(in) :: label
    integer, intent(in) :: kind_value, n
    logical, intent(in) :: is_expected
    if (is_expected) return
    print '(a, 2(a, i0))', label, ' failed for kind ', kind_value, ' and n = ', n
    failure_count = failure_count + 1
  end subroutine

  subroutine test_integer_1(n)
    integer, parameter :: k = 1
    include 'integers.inc'
  end subroutine

  subroutine test_integer_2(n)
    integer, parameter :: k = 2
    include 'integers.inc'
  end subroutine

  subroutine test_integer_4(n)
    integer, parameter :: k = 4
    include 'integers.inc'
  end subroutine

  subroutine test_integer_8(n)
    integer, parameter :: k = 8
    include 'integers.inc'
  end subroutine

  subroutine test_real_4(n)
    integer, parameter :: k = 4
    include 'reals.inc'
  end subroutine

  subroutine test_real_8(n)
    integer, parameter :: k = 8
    include 'reals.inc'
  end subroutine

  subroutine test_storage(n, strided)
    integer, intent(in) :: n
    real(8), intent(inout) :: strided(-1:)
    real(8) :: matrix(0:1, 2), section(-2:3), expected
    real(8), allocatable :: heap_array(:), heap_scalar
    real(8), pointer :: pointer_array(:), pointer_scalar
    integer :: i
    allocate(heap_array(3:4), heap_scalar, pointer_array(-5:-4), pointer_scalar)
    matrix = -900; section = -900; strided = -900
    heap_array = -900; heap_scalar = -900; pointer_array = -900; pointer_scalar = -900
    !$acc parallel loop reduction(max:matrix, section(0:1), strided, heap_array, heap_scalar, pointer_array, pointer_scalar)
    do i = 1, n
      matrix(1, 2) = max(matrix(1, 2), -1d0 - i)
      section(1) = max(section(1), -1d0 - i)
      strided(2) = max(strided(2), -1d0 - i)
      heap_array(4) = max(heap_array(4), -1d0 - i)
      heap_scalar = max(heap_scalar, -1d0 - i)
      pointer_array(-4) = max(pointer_array(-4), -1d0 - i)
      pointer_scalar = max(pointer_scalar, -1d0 - i)
    end do
    expected = merge(-2, -900, n > 0)
    call check('matrix', 8, n, matrix(1, 2) == expected .and. sum(matrix) == expected - 2700)
    call check('section', 8, n, section(1) == expected .and. sum(section) == expected - 4500)
    call check('assumed shape', 8, n, all(strided == [-900d0, -900d0, -900d0, expected]))
    call check('allocatable', 8, n, all(heap_array == [-900d0, expected]) .and. heap_scalar == expected)
    call check('pointer', 8, n, all(pointer_array == [-900d0, expected]) .and. pointer_scalar == expected)
    deallocate(pointer_array, pointer_scalar)
  end subroutine
end program
