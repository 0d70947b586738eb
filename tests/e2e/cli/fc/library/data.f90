module data_checks
  use, intrinsic :: iso_c_binding
  use checks
  implicit none
  type :: box
    integer, pointer :: p(:), one
    integer, allocatable :: q(:, :)
  contains
    procedure, nopass :: counts
  end type
contains
  subroutine counts
    integer :: a(n)
    a = 1
    call check_absent(a, 'absent at first')
    call acc_copyin(a)
    call acc_pcopyin(a(1), 4 * n)
    call acc_present_or_copyin(a, int(4 * n, 8))
    call add_on_device(a, 1, acc_async_sync)
    call acc_copyout(a)
    call check_all(a, 1, 2, 'copyout with references left')
    call acc_delete(a(1), int(4 * n, 2))
    call acc_copyout(a(1), int(4 * n, 1))
    call check_all(a, 2, 2, 'the last copyout')
    call check_absent(a, 'absent after the last copyout')

    call acc_create(a)
    call acc_pcreate(a)
    call acc_present_or_create(data_arg=a, bytes=4 * n)
    call acc_update_device(a)
    call add_on_device(a, 1, acc_async_sync)
    call acc_copyout_finalize(a)
    call check_all(a, 3, 3, 'copyout_finalize')
    call check_absent(a, 'absent after copyout_finalize')

    !$acc enter data copyin(a)
    call acc_copyin(a)
    !$acc data present(a)
    call add_on_device(a, 1, acc_async_sync)
    call acc_delete_finalize(a)
    call check(acc_is_present(a), 'a data region outlasts delete_finalize')
    !$acc end data
    call check_all(a, 3, 4, 'delete_finalize')
    call check_absent(a, 'absent after delete_finalize')
  end subroutine

  subroutine queued_counts
    integer :: a(n)
    a = 1
    call acc_copyin_async(a, 1)
    call acc_copyin_async(a(1), 4 * n, 1_8)
    call acc_create_async(a, 1)
    call acc_create_async(a, 4_8 * n, 1)
    call acc_create_async(data_arg=a, async_arg=1)
    call add_on_device(a, 1, 1)
    call acc_delete_async(a, 1)
    call acc_delete_async(a, 4 * n, 1)
    call acc_copyout_async(a, 4 * n, 1)
    call acc_copyout_finalize_async(a, 1)
    call acc_wait(1)
    call check_all(a, 2, 2, 'copyout_finalize_async')
    call check_absent(a, 'absent after copyout_finalize_async')

    call acc_create_async(a, 2)
    call acc_update_device_async(a, 2)
    call add_on_device(a, 1, 2)
    call acc_update_self_async(a(1), 8, 2)
    call acc_wait(2)
    call check_all(a(:2), 3, 3, 'update_self_async within its length')
    call check_all(a(3:), 2, 3, 'update_self_async past its length')
    call acc_copyout_async(a, 2)
    call acc_copyin_async(a, 2)
    call acc_copyin_async(a, 2)
    call acc_delete_finalize_async(a, 2)
    call acc_wait(2)
    call check_all(a, 3, 3, 'copyout_async')
    call check_absent(a, 'absent after delete_finalize_async')
  end subroutine

  subroutine sections
    integer :: a(n)
    real(8) :: grid(3, 4, 5)
    a = 1
    call acc_copyin(a)
    call add_on_device(a, 1, acc_async_sync)
    call acc_update_self(a(n:1:-2))
    call check_all(a(2::2), 2, 2, 'the elements of a strided update')
    call check_all(a(1::2), 1, 2, 'the gaps of a strided update')
    a = 7
    call acc_update_device(a(3), 8)
    call acc_update_device(a(2:1))
    call acc_copyout(a)
    call check_all(a(3:4), 7, 7, 'update_device within its length')
    call check_all(a(5:), 2, 7, 'update_device past its length')

    call acc_create(grid(:, :, 2:3))
    call check(acc_is_present(grid(:, 2, 3)) .and. acc_is_present(grid(1, 1, 2), 192), 'parts of a section')
    call check(acc_is_present(grid(1, 1, 2), 0), 'an address with no length')
    call check(acc_is_present(grid(1, 1, 2), 193) .eqv. shares_memory(), 'one byte past a section')
    call check(acc_is_present(grid) .eqv. shares_memory(), 'the array around a section')
    call acc_delete(grid(:, :, 2:3))
  end subroutine

  subroutine any_type(assumed)
    integer :: assumed(*)
    complex(8) :: z
    character(5) :: words(2)
    type(box) :: item
    logical, allocatable :: flags(:)
    z = (1, 2)
    words = ['first', 'other']
    call acc_copyin(flags)
    allocate (flags(3), source=.true.)
    call acc_copyin(z)
    call acc_copyin(words)
    call acc_copyin(item)
    call acc_copyin(flags)
    call acc_create(assumed, 8)
    call check(acc_is_present(item%q, 0) .eqv. shares_memory(), 'an array that is not allocated')
    call check(acc_is_present(item) .and. acc_is_present(assumed(2)), 'a derived type and an assumed size')
    !$acc serial present(z, words, flags)
    z = z * 2
    words(2) = words(1)
    flags(3) = .false.
    !$acc end serial
    call acc_copyout(z)
    call acc_copyout(words)
    call acc_copyout(flags)
    call acc_delete(item)
    call acc_delete(assumed, 8)
    call check(z == (2, 4) .and. words(2) == 'first' .and. count(flags) == 2, 'complex, character and logical data')
  end subroutine

  subroutine device_memory
    integer, target :: a(n), b(n)
    type(c_ptr) :: first, second
    integer, pointer :: view(:)
    call check(.not. c_associated(acc_malloc(0)), 'malloc of nothing')
    call check(.not. c_associated(acc_malloc(2_8**60)), 'malloc of too much')
    call check(.not. c_associated(acc_malloc(-1_c_size_t)), 'malloc of SIZE_MAX')
    call acc_free(c_null_ptr)
    first = acc_malloc(4 * n)
    second = acc_malloc(4_c_size_t * n)
    a = 5
    call acc_memcpy_to_device(first, a, 4 * n)
    call c_f_pointer(first, view, [n])
    call double_in_place(view)
    !$acc data deviceptr(view)
    !$acc serial
    view(n) = view(n) + 1
    !$acc end serial
    !$acc end data
    call acc_memcpy_device(second, first, 4 * n)
    call acc_memcpy_from_device(b, second, 4 * n)
    call check(all(b(:n - 1) == 10) .and. b(n) == 11, 'memcpy there, across and back')
    call acc_memcpy_to_device_async(first, a(1), 4 * n, 3)
    call acc_memcpy_device_async(second, first, 8, 3)
    call acc_memcpy_from_device_async(b, second, 4 * n, 3)
    call acc_wait(3)
    call check(all(b(:2) == 5) .and. all(b(3:n - 1) == 10), 'the same on a queue')

    call acc_map_data(b, first, 4 * n)
    call check(c_associated(acc_deviceptr(b), merge(c_loc(b), first, shares_memory())), 'deviceptr')
    call check(c_associated(acc_hostptr(acc_deviceptr(b(3))), c_loc(b(3))), 'hostptr')
    b = 0
    call add_on_device(b, 1, acc_async_sync)
    call acc_update_self(b)
    call check_all(b, 6, 1, 'mapped memory')
    call acc_unmap_data(b)
    call check_absent(b, 'absent after unmap_data')
    call check(c_associated(acc_deviceptr(b)) .eqv. shares_memory(), 'deviceptr of absent data')
    call check(c_associated(acc_hostptr(first)) .eqv. shares_memory(), 'hostptr of unmapped memory')
    call acc_free(first)
    call acc_free(second)

    call acc_copyin(a)
    call acc_create(b)
    call acc_memcpy_d2d(b, a, 4 * n, 0, 0)
    call add_on_device(a, 1, 4)
    call acc_memcpy_d2d_async(b, a, 4, 0, 0, 4)
    call acc_wait(4)
    call acc_copyout(b)
    call acc_delete(a)
    call check(b(1) == 6 .and. all(b(2:) == 5), 'memcpy_d2d')
  end subroutine

  subroutine double_in_place(a)
    integer :: a(n), i
    !$acc parallel loop deviceptr(a)
    do i = 1, n
      a(i) = 2 * a(i)
    end do
  end subroutine

  subroutine attachments
    type(box) :: item
    integer, target :: a(n), single
    integer :: total
    a = 1
    single = 100
    item%p => a
    item%one => single
    allocate (item%q(2, 2), source=10)
    call acc_copyin(item)
    call acc_copyin(a)
    call acc_copyin(single)
    call acc_copyin(item%q)
    call acc_attach(item%p)
    call acc_attach(item%p)
    call acc_attach(item%one)
    call acc_attach_async(item%q, 1)
    call acc_wait(1)
    call acc_detach(item%p)
    !$acc serial present(item) copyout(total)
    total = item%p(n) + item%q(2, 2) + item%one
    !$acc end serial
    call check(total == 111, 'attached components')
    call check(c_associated(first_address(item), acc_deviceptr(a)), 'one detach of two')
    call acc_attach(item%p)
    call acc_detach_finalize(item%p)
    call check(c_associated(first_address(item), c_loc(a)), 'detach_finalize')
    call acc_attach(item%p)
    call acc_detach_async(item%p, 1)
    call acc_detach_finalize_async(item%q, 1)
    call acc_wait(1)
    call check(c_associated(first_address(item), c_loc(a)), 'detach_async')
    call acc_delete(item%q)
    call acc_delete(single)
    call acc_delete(a)
    call acc_delete(item)
  end subroutine

  ! Where `p` points in the device's copy of the item.
  type(c_ptr) function first_address(item)
    type(box) :: item
    call acc_memcpy_from_device(first_address, acc_deviceptr(item), 8)
  end function
end module
