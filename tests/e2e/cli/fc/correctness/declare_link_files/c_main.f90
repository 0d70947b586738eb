! Tests routines of another file that use declare link allocatables and pointers, as their targets change.
program declare_link_files
  use openacc
  use linked_routines
  implicit none
  integer, target :: matrix(4, 4)
  integer :: i

  allocate(table(2:5), source=1)
  !$acc parallel loop copy(table)
  do i = 2, 5
    call add_offset(i)
  end do
  if (any(table /= 3)) error stop 'copy(table) on the compute construct'

  deallocate(table)
  allocate(table(-3:20), source=0)
  allocate(scalar, source=10)
  !$acc data copy(table(-3:0), table(17:20)) copyin(scalar)
  !$acc parallel loop
  do i = -3, 0
    call add_offset(i)
    call add_offset(i + 20)
  end do
  !$acc end data
  if (any(table(:0) /= 7) .or. any(table(1:16) /= 0) .or. any(table(17:) /= 7)) error stop 'sections after allocate'

  deallocate(scalar)
  table = [5, 6]
  call acc_copyin(table)
  !$acc serial
  call add_offset(1)
  table(2) = table(1) + size(table)
  !$acc end serial
  call acc_copyout(table)
  if (any(table /= [6, 8])) error stop 'acc_copyin after reallocation by assignment'

  matrix = reshape([(i, i = 1, 16)], [4, 4])
  if (sum_view_on_device() /= -1) error stop 'null pointer'
  !$acc enter data copyin(matrix)
  view => matrix(1:2, 1:2)
  if (sum_view_on_device() /= 14) error stop 'pointer to a present target'
  view => matrix(4:4, ::2)
  if (sum_view_on_device() /= 16) error stop 'pointer after reassociation'
  print '(a)', 'PASS'
contains
  integer function sum_view_on_device() result(total)
    !$acc serial copyout(total)
    total = sum_view()
    !$acc end serial
  end function
end program
