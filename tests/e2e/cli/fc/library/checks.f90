! What the programs of this directory share.
module checks
  use openacc
  implicit none
  integer, parameter :: n = 8
  integer :: passed = 0
contains
  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) then
      passed = passed + 1
    else
      print '(2a)', 'wrong: ', what
    end if
  end subroutine

  logical function shares_memory()
    shares_memory = acc_get_device_type() == acc_device_host
  end function

  ! The host shares its memory with itself, so nothing is ever absent there.
  subroutine check_absent(a, what)
    integer :: a(:)
    character(*), intent(in) :: what
    call check(acc_is_present(a) .eqv. shares_memory(), what)
  end subroutine

  ! `apart` is the value where host and device each have a copy, `shared` where they have one between them.
  subroutine check_all(a, apart, shared, what)
    integer, intent(in) :: a(:), apart, shared
    character(*), intent(in) :: what
    call check(all(a == merge(shared, apart, shares_memory())), what)
  end subroutine

  subroutine add_on_device(a, step, queue)
    integer :: a(n), i
    integer, value :: step, queue
    !$acc parallel loop present(a) async(queue)
    do i = 1, n
      a(i) = a(i) + step
    end do
  end subroutine
end module
