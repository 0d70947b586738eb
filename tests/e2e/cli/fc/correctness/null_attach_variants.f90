! Tests that the device sees a component become null, and sees a zero-size component as allocated.
program null_attach_variants
  use openacc
  implicit none
  type container_type
    real, allocatable :: empty(:, :), scalar
    real, pointer :: view(:) => null()
  end type
  type(container_type) :: container
  real, target :: values(3)
  allocate(container%empty(2, 0))
  container%view => values
  !$acc enter data create(container, values)
  !$acc enter data copyin(container%empty, container%scalar) attach(container%view)
  call check_state(.true.)
  nullify(container%view)
  call acc_attach(container%view)
  call check_state(.false.)
  container%view => values
  !$acc data attach(container%view)
  call check_state(.true.)
  !$acc end data
  print '(a)', 'PASS'
contains
  subroutine check_state(expected_association)
    logical, intent(in) :: expected_association
    logical :: state(4)
    !$acc serial present(container) copyout(state)
    state(1) = allocated(container%empty)
    state(2) = size(container%empty, 1) == 2 .and. size(container%empty, 2) == 0
    state(3) = .not. allocated(container%scalar)
    state(4) = associated(container%view) .eqv. expected_association
    !$acc end serial
    if (.not. all(state)) then
      print *, 'state =', state
      error stop 'expected the device to have the allocation and association status of the host'
    end if
  end subroutine
end program
