! Tests kernels that use several sections of one array, for mixes of clauses, shapes and directives.
module section_cases
  use openacc
  use iso_c_binding
  implicit none
  type field_type
    integer :: count
    integer, allocatable :: values(:)
  end type
contains
  subroutine check(condition, name)
    logical, intent(in) :: condition
    character(*), intent(in) :: name
    if (.not. condition) error stop name
  end subroutine

  logical function has_separate_memory()
    has_separate_memory = acc_get_device_type() /= acc_device_host
  end function

  subroutine test_one_construct(a, n)
    integer :: n, a(-1:4 * n), i
    a = [(i, i = -1, 4 * n)]
    !$acc parallel loop copyout(a(3 * n + 1:4 * n)) copyin(a(1:n)) copy(a(n + 1:2 * n)) create(a(n:0))
    do i = 1, n
      a(3 * n + i) = a(i) + a(n + i)
      a(n + i) = -i
    end do
    call check(all(a == [(i, i = -1, n), (-i, i = 1, n), (2 * n + i, i = 1, n), (n + 2 * i, i = 1, n)]), 'three sections')
    call check(.not. (has_separate_memory() .and. acc_is_present(a(1:n))), 'released at the end of the construct')
  end subroutine

  subroutine test_overlapping_clauses()
    integer :: a(10), i
    a = 1
    !$acc serial copyin(a) copyout(a(1:2), a(9:10))
    a(1:2) = a(5) + 1
    a(9:10) = a(6) + 2
    !$acc end serial
    call check(all(a == [2, 2, 1, 1, 1, 1, 1, 1, 3, 3]), 'copyout of two parts of a copyin')
    !$acc serial copyout(a) copyin(a(1:2), a(9:10))
    a(3:8) = a(1) + a(10)
    !$acc end serial
    call check(all(a == [2, 2, 5, 5, 5, 5, 5, 5, 3, 3]), 'copyin of two parts of a copyout')
    !$acc serial copyout(a(5:10)) copyin(a(1:6))
    do i = 7, 10
      a(i) = a(i - 6) + a(5)
    end do
    !$acc end serial
    call check(all(a == [2, 2, 5, 5, 5, 5, 7, 7, 10, 10]), 'partly overlapping sections')
  end subroutine

  subroutine test_rows(a)
    integer :: a(:, :), j
    a = 1
    !$acc parallel loop copyin(a(3, :)) copyout(a(1, :)) copy(a(4, :))
    do j = 1, size(a, 2)
      a(1, j) = a(3, j) + j
      a(4, j) = a(4, j) + 1
    end do
    call check(all(a(1, :) == [(1 + j, j = 1, size(a, 2))]) .and. all(a(2:3, :) == 1) .and. all(a(4, :) == 2), 'rows')
    !$acc serial copyin(a(4, :)) copyout(a(:, 2))
    a(1:3, 2) = a(4, 1) + a(4, 2)
    !$acc end serial
    call check(all(a(:, 2) == [4, 4, 4, 2]), 'a row and a column')
    a = 5
    !$acc enter data copyin(a(2, :))
    call check(.not. (has_separate_memory() .and. acc_is_present(a(3, 1:1))), 'the gap of a row is absent')
    !$acc enter data copyin(a(3, :))
    !$acc parallel loop present(a(2, :), a(3, :))
    do j = 1, size(a, 2)
      a(2, j) = a(2, j) + a(3, j)
      a(3, j) = 7
    end do
    !$acc exit data copyout(a(2, :))
    !$acc exit data copyout(a(3, :))
    call check(all(a(1, :) == 5) .and. all(a(2, :) == 10) .and. all(a(3, :) == 7), 'rows of separate directives')
  end subroutine

  subroutine test_data_construct(use_device)
    logical :: use_device
    real(8), allocatable :: a(:, :, :)
    integer :: i
    allocate(a(3, 0:4, 6), source=1d0)
    !$acc data copyin(a(:, :, 1)) copyout(a(:, 1:2, 5)) if(use_device)
    !$acc data create(a(2, :, 3))
    !$acc kernels
    a(2, :, 3) = a(1, :, 1) + 1
    do i = 1, 3
      a(i, 1:2, 5) = a(2, 3:4, 3) * i
    end do
    !$acc end kernels
    !$acc end data
    !$acc end data
    call check(all(a(:, 1, 5) == [2, 4, 6]) .and. all(a(:, 3:, 5) == 1), 'nested data constructs')
  end subroutine

  subroutine test_separate_directives()
    integer :: a(8, 6), i, k
    a = 1
    do k = 2, 6
      !$acc enter data copyin(a(:, k)) async(1)
      if (k == 2) cycle
      !$acc parallel loop present(a(:, k)) async(1)
      do i = 1, 8
        a(i, k) = a(i, k) + a(i, k - 1)
      end do
    end do
    !$acc wait
    call check(acc_is_present(a(:, 2:6)), 'adjacent sections are present together')
    !$acc update self(a(:, 3:4))
    call check(all(a(:, 3) == 2) .and. all(a(:, 4) == 3), 'update across sections')
    !$acc parallel loop
    do i = 1, 8
      a(i, 6) = a(i, 6) + a(i, 2)
    end do
    !$acc exit data copyout(a(:, 2:6))
    call check(all(a(1, :) == [1, 1, 2, 3, 4, 6]), 'sections of separate directives')
    !$acc enter data copyin(a)
    !$acc kernels
    a = 9
    !$acc end kernels
    !$acc exit data copyout(a(:, 1), a(:, 6))
    call check(all(a(:, 1) == 9) .and. all(a(:, 6) == 9), 'exit data with two sections of one mapping')
  end subroutine

  subroutine test_component(fix_addresses)
    logical :: fix_addresses
    type(field_type) :: field
    integer :: i
    allocate(field%values(12), source=2)
    field%count = 4
    !$acc data copyin(field)
    !$acc data copyin(field%values(1:field%count)) copyout(field%values(9:12))
    if (fix_addresses) call check(c_associated(acc_deviceptr(field%values(1))), 'address of the first section')
    if (fix_addresses) call check(c_associated(acc_deviceptr(field%values(9))), 'address of the last section')
    !$acc parallel loop
    do i = 1, field%count
      field%values(8 + i) = field%values(i) * i
    end do
    !$acc end data
    !$acc end data
    call check(all(field%values(8:) == [2, 2, 4, 6, 8]), 'sections of an attached component')
  end subroutine

  subroutine test_device_addresses_stay_valid()
    integer, target :: a(4, 3)
    type(c_ptr) :: first, last
    integer :: copied(4), i
    a = 3
    !$acc enter data copyin(a(:, 1), a(:, 3))
    first = acc_deviceptr(a(1, 1))
    last = acc_deviceptr(a(1, 3))
    !$acc parallel loop present(a(:, 1), a(:, 3))
    do i = 1, 4
      a(i, 3) = a(i, 1) + i
    end do
    !$acc parallel loop
    do i = 1, 4
      a(i, 1) = a(i, 2) + a(i, 3)
    end do
    call acc_memcpy_from_device(copied, last, 16)
    call check(all(copied == [4, 5, 6, 7]), 'the last section keeps its device address')
    call acc_memcpy_from_device(copied, first, 16)
    call check(all(copied == [7, 8, 9, 10]), 'the first section keeps its device address')
    !$acc exit data delete(a(:, 1), a(:, 3))
  end subroutine

  subroutine test_no_create()
    integer :: a(8), total
    logical :: use_array
    a = 1
    use_array = .false.
    !$acc data copy(a(1:4))
    !$acc serial no_create(a) copyout(total)
    total = 5
    if (use_array) total = a(8)
    !$acc end serial
    call check(total == 5 .and. acc_is_present(a(1:4)), 'no_create of partly present data takes no action')
    !$acc serial no_create(a(7:8), a(1:2))
    a(1:2) = 6
    !$acc end serial
    !$acc end data
    call check(all(a == [6, 6, 1, 1, 1, 1, 1, 1]), 'no_create of an absent and a present section')
  end subroutine
end module

program multiple_sections
  use section_cases
  implicit none
  integer :: vector(22), matrix(9, 7)
  call test_one_construct(vector, 5)
  call test_overlapping_clauses()
  call test_rows(matrix(2:8:2, 7:1:-1))
  call test_rows(matrix(1:4, :))
  call test_data_construct(.true.)
  call test_data_construct(.false.)
  call test_separate_directives()
  call test_component(.false.)
  call test_component(.true.)
  call test_device_addresses_stay_valid()
  call test_no_create()
  print '(a)', 'PASS'
end program
