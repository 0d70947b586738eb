! Tests internal procedures that kernels call, which read and write the variables of their host.
module host_association_cases
  implicit none
  type point_type
    integer :: x, y
  end type
contains
  subroutine check(condition, name)
    logical, intent(in) :: condition
    character(*), intent(in) :: name
    if (.not. condition) error stop name
  end subroutine

  subroutine test_arrays(explicit, assumed, n, use_device, extra, label)
    integer :: n, explicit(0:n - 1), assumed(2:), i
    logical :: use_device
    integer, optional :: extra(:)
    character(*) :: label
    integer, allocatable :: results(:)
    integer, pointer :: view(:)
    integer, target :: fixed(8)
    integer, save :: saved = 100
    type(point_type) :: point
    allocate(results(-n:-1), source=0)
    explicit = [(i, i = 1, n)]
    assumed = 10 * explicit
    fixed = [(i, i = 1, 8)]
    view => fixed(2::2)
    point = point_type(1000, 2000)
    !$acc parallel loop copy(results) if(use_device)
    do i = 1, n
      call store_result()
    end do
    call check(all(results(-1:-n:-1) == [(2100 + 13 * i + merge(7, 0, present(extra)), i = 1, n)]), label)
    call check(all(explicit == 0), 'the procedure writes an array that the construct does not name')
    call report()
  contains
    subroutine store_result()
      results(-i) = add_inputs(i) + saved + point%y
      if (present(extra)) results(-i) = results(-i) + extra(1)
      explicit(i - 1) = 0
    end subroutine
    integer function add_inputs(index)
      !$acc routine seq
      integer, value :: index
      add_inputs = explicit(index - 1) + assumed(index + 1) + view(index)
    end function
    subroutine report()
      if (add_inputs(1) /= 12) print *, label
      call check(add_inputs(1) == 12, 'the host calls the same procedure')
    end subroutine
  end subroutine

  subroutine test_scalars()
    integer :: squares(300), sums(300), i, j, partial, total, counter, scale, work(3)
    logical :: found
    scale = 2
    total = 0
    counter = 0
    found = .false.
    !$acc parallel loop private(work) firstprivate(scale) reduction(+:total)
    do i = 1, 300
      work = i
      call square()
      call sum_to_index()
      sums(i) = partial
      call record()
    end do
    call check(all(squares == [(2 * i * i, i = 1, 300)]), 'private array and loop variable')
    call check(all(sums == [(i * (i + 1) / 2, i = 1, 300)]), 'temporaries of the host')
    call check(total == 45150 .and. counter == 300 .and. found, 'reduction, atomic counter and flag')
    i = 4
    !$acc serial
    call sum_to_index()
    !$acc end serial
    call check(partial == 10, 'result of a serial construct')
    !$acc data copyin(scale) copy(squares(1:5))
    scale = 3
    !$acc update device(scale)
    !$acc kernels
    do i = 1, 5
      squares(i) = multiply_recursively(i)
    end do
    !$acc end kernels
    !$acc end data
    call check(all(squares(1:6) == [3, 9, 27, 81, 243, 72]), 'recursion under kernels and data')
  contains
    subroutine square()
      squares(i) = scale * work(1) * work(3)
    end subroutine
    subroutine sum_to_index()
      partial = 0
      do j = 1, i
        partial = partial + j
      end do
    end subroutine
    subroutine record()
      total = total + i
      if (i == 77) found = .true.
      !$acc atomic update
      counter = counter + 1
    end subroutine
    recursive integer function multiply_recursively(count) result(power)
      integer, value :: count
      power = scale
      if (count > 1) power = scale * multiply_recursively(count - 1)
    end function
  end subroutine

  integer function evaluate_in_routine(x)
    !$acc routine seq
    integer, value :: x
    integer :: terms(2)
    terms = [x, 5]
    evaluate_in_routine = add_terms()
  contains
    integer function add_terms()
      add_terms = terms(1) + terms(2) + x
    end function
  end function

  subroutine test_declared_allocatable()
    integer, allocatable :: values(:)
    !$acc declare create(values)
    integer :: total
    call allocate_values()
    !$acc serial present(values) copyout(total)
    total = sum(values)
    !$acc end serial
    call check(total == 12, 'a declared allocatable that an internal procedure allocates')
  contains
    subroutine allocate_values()
      allocate(values(2))
      !$acc update device(values)
      deallocate(values)
      allocate(values(3), source=1)
      !$acc update device(values)
      values = [3, 3, 3, 3]
      !$acc update device(values)
    end subroutine
  end subroutine
end module

program host_association
  use host_association_cases
  implicit none
  integer :: explicit(4), strided(8), matrix(64, 20), row(64), i, k, offset
  integer, allocatable :: weights(:)
  call test_arrays(explicit, strided(::2), 4, .true., [7], 'all kinds of arrays')
  call test_arrays(explicit, strided(::2), 4, .true., label='an absent argument')
  call test_arrays(explicit, strided(::2), 4, .false., label='if(.false.)')
  call test_scalars()
  call test_declared_allocatable()

  offset = 3
  weights = [(k, k = 1, 64)]
  !$acc parallel loop gang private(row) default(none) copyout(matrix)
  do k = 1, 20
    call fill_row()
    matrix(:, k) = row
  end do
  call check(all(matrix(:, 20) == 20 * weights + 3) .and. matrix(1, 1) == 4, 'static variables of the main program')
  call launch_from_internal_procedure()
  call check(all(row == [(2 * k + 8, k = 1, 64)]), 'a construct in an internal procedure')
  print '(a)', 'PASS'
contains
  subroutine fill_row()
    !$acc routine vector
    !$acc loop vector
    do i = 1, 64
      row(i) = get_weight() * k + offset
    end do
  end subroutine
  integer function get_weight()
    get_weight = weights(i)
  end function
  subroutine launch_from_internal_procedure()
    !$acc parallel loop
    do i = 1, 64
      row(i) = evaluate_in_routine(get_weight()) + offset
    end do
  end subroutine
end program
