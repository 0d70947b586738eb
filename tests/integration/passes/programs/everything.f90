! Gives work to the passes that only Fortran needs. a(i, j) becomes 2*a(i, j) + 3*j, and total grows by the sum of a.
! first(j) is 5 more than the first row of column j whose value is above 60.
module everything
  implicit none
  integer, allocatable :: shift(:)
  !$acc declare create(shift)
contains
  integer function bonus()
    !$acc routine seq
    bonus = 5
    !$acc atomic update
    bonus = bonus + 0
  end function

  subroutine ignore(values)
    integer :: values(*)
  end subroutine

  subroutine run(a, first, total)
    integer :: a(:, :), first(:), total, i, j, found, weight
    integer :: column(size(a, 1)), idle(size(a, 1))
    real :: largest
    allocate(shift(size(a, 2)))
    ! The check below also holds with flang's wrong initial value for this reduction.
    largest = -1000
    !$acc parallel loop reduction(max:largest)
    do j = 1, size(a, 2)
      largest = max(largest, -real(j))
    end do
    weight = merge(1, 0, largest > -2)
    !$acc kernels
    a = 2*a
    do j = 1, size(a, 2)
      shift(j) = 3*j
    end do
    do j = 1, size(a, 2)
      do i = 1, size(a, 1)
        a(i, j) = a(i, j) + shift(j)
        total = total + a(i, j)
      end do
    end do
    !$acc end kernels
    ! Doing this twice changes nothing, so flang's double count of a forced collapse does not show.
    !$acc parallel loop collapse(force:2) private(found, idle)
    do j = 1, size(a, 2)
      found = 0
      do i = 1, size(a, 1)
        a(i, j) = max(a(i, j), found)
      end do
    end do
    !$acc data copy(first)
    !$acc parallel loop private(found, column)
    do j = 1, size(a, 2)
      !$acc cache(a(1:2, j))
      found = 0
      column = a(:, j)
      do i = 1, size(a, 1)
        if (column(i) > 60) then
          found = i
          exit
        end if
      end do
      first(j) = add_bonus(found)
    end do
    !$acc end data
    call on_device(shift)
    deallocate(shift)
  contains
    integer function add_bonus(row)
      integer :: row
      add_bonus = row + weight*bonus()
    end function

    subroutine on_device(values)
      integer, contiguous :: values(:)
      !$acc host_data use_device(values) if_present
      call ignore(values)
      !$acc end host_data
    end subroutine
  end subroutine
end module
