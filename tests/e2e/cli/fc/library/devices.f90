module device_checks
  use checks
  implicit none
contains
  subroutine queries
    integer(acc_device_kind) :: current
    character(80) :: name
    character(2) :: short
    integer(8) :: free
    integer :: a(1000)
    current = acc_get_device_type()
    call check(openacc_version == 202211, 'the version')
    call check(acc_get_num_devices(current) == 1 .and. acc_get_num_devices(acc_device_host) == 1, 'device counts')
    call check(acc_get_num_devices(acc_device_none) == 0, 'no device of no type')
    call check(acc_get_device_num(current) == 0, 'the device number')
    free = acc_get_property(0, acc_device_current, acc_property_free_memory)
    call check(0 < free .and. free <= acc_get_property(0, current, acc_property_memory), 'memory')
    call acc_create(a)
    if (.not. shares_memory()) then
      call check(acc_get_property(0, current, acc_property_free_memory) <= free - 4000, 'free memory shrinks')
    end if
    call acc_delete(a)
    call check(acc_get_property(0, current, acc_property_shared_memory_support) /= 0 .eqv. shares_memory(), 'sharing')
    call check(acc_get_property(0, current, acc_property_name) == 0, 'a text as a number')
    call acc_get_property_string(0, current, acc_property_name, name)
    call acc_get_property_string(0, current, acc_property_name, short)
    call check(name /= '' .and. short == name(:2) .and. index(name, achar(0)) == 0, 'the name')
    call acc_get_property_string(0, current, acc_property_memory, name)
    call check(name == '', 'a number as a text')
  end subroutine

  subroutine check_absent_devices
    integer(acc_device_kind), parameter :: unknown_type = 77
    integer(acc_device_kind) :: current
    character(8) :: name
    current = acc_get_device_type()
    call check(acc_get_num_devices(unknown_type) == 0, 'get_num_devices of an unknown type')
    call check(acc_get_device_num(unknown_type) == -1, 'get_device_num of an unknown type')
    call check(acc_get_property(0, unknown_type, acc_property_memory) == 0, 'get_property of an unknown type')
    call check(acc_get_property(0, acc_device_none, acc_property_memory) == 0, 'get_property of acc_device_none')
    call check(acc_get_property(-1, current, acc_property_memory) == 0, 'get_property of device -1')
    call check(acc_get_property(99, current, acc_property_memory) == 0, 'get_property of device 99')
    call check(acc_get_property(0, current, 99) == 0, 'get_property of an unknown property')
    call check(acc_get_property(99, acc_device_current, acc_property_memory) > 0, 'acc_device_current ignores dev_num')
    name = 'previous'
    call acc_get_property_string(99, current, acc_property_name, name)
    call check(name == '', 'get_property_string of device 99')
  end subroutine

  logical function routine_is_on(kind)
    !$acc routine seq
    integer(acc_device_kind), value :: kind
    routine_is_on = acc_on_device(kind)
  end function

  subroutine check_side(offloads, is_host, what)
    logical, value :: offloads, is_host
    character(*), intent(in) :: what
    logical :: on(4)
    integer(acc_device_kind) :: kind
    kind = acc_device_nvidia
    !$acc serial copyout(on) if(offloads)
    on(1) = acc_on_device(acc_device_host)
    on(2) = routine_is_on(acc_device_host)
    on(3) = .not. acc_on_device(acc_device_not_host)
    on(4) = .not. acc_on_device(kind)
    !$acc end serial
    call check(all(on .eqv. is_host), what)
  end subroutine

  subroutine sides
    call check(acc_on_device(acc_device_host) .and. .not. routine_is_on(acc_device_not_host), 'on_device in host code')
    call check_side(.true., shares_memory(), 'on_device in a kernel')
    call check_side(.false., .true., 'on_device in a construct that stays on the host')
  end subroutine

  subroutine switching
    integer(acc_device_kind) :: first
    integer :: a(n)
    first = acc_get_device_type()
    a = 1
    call acc_init(first)
    call acc_copyin(a)
    call acc_set_device_type(acc_device_host)
    call check_side(.true., .true., 'a kernel after set_device_type')
    call add_on_device(a, 10, acc_async_sync)
    call check_all(a, 0, 11, "the host's data after set_device_type")
    call acc_set_device_num(0, first)
    call acc_set_device_num(-1, acc_device_none)
    call acc_update_self(a)
    call check_all(a, 1, 11, 'the first device keeps its data')
    call acc_shutdown(first)
    call acc_init_device(0, first)
    call check_absent(a, 'absent after shutdown')
    call acc_copyin(a)
    call acc_shutdown_device(0, first)
    call check_absent(a, 'absent after shutdown_device')
  end subroutine

  subroutine directives(never)
    logical, intent(in) :: never
    integer(acc_device_kind) :: first
    integer :: a(n)
    first = acc_get_device_type()
    !$acc set device_type(host) if(never)
    !$acc init device_type(host) if(never)
    !$acc init device_type(radeon)
    call check(acc_get_device_type() == first, 'directives that select nothing')
    !$acc set device_type(host) device_num(0)
    call check(acc_get_device_type() == acc_device_host, 'set device_type(host)')
    !$acc set device_type(default)
    call check(acc_get_device_type() == first, 'set device_type(default)')
    !$acc init device_type(multicore)
    call check(acc_get_device_type() == acc_device_host, 'init selects its type')
    !$acc init device_type(default) device_num(0)
    call acc_create(a)
    !$acc shutdown if(never)
    !$acc shutdown device_type(host)
    call check(acc_is_present(a), 'shutdowns that leave the device alone')
    !$acc shutdown device_type(nvidia) device_num(0)
    call check_absent(a, 'absent after the shutdown directive')
    !$acc init
  end subroutine

  subroutine default_queue
    integer :: first
    first = acc_get_default_async()
    call acc_set_default_async(7)
    call acc_set_default_async(acc_async_noval)
    call check(first >= 0 .and. acc_get_default_async() == 7, 'set_default_async')
    call acc_set_default_async(acc_async_default)
    call check(acc_get_default_async() == first, 'acc_async_default')
    call acc_set_default_async(acc_async_sync)
    call check(acc_get_default_async() == acc_async_sync, 'acc_async_sync as the default queue')
    !$acc set default_async(9)
    !$acc set default_async(acc_async_noval)
    call check(acc_get_default_async() == 9, 'the default_async clause')
    !$acc set default_async(acc_async_default)
    call check(acc_get_default_async() == first, 'acc_async_default in the clause')
  end subroutine

  subroutine waits
    integer :: a(n), form
    a = 0
    call acc_copyin(a)
    do form = 1, 18
      call add_on_device(a, 1, 1)
      call acc_update_self_async(a, 1)
      call wait_for_first_queue(form)
      call check_all(a, form, form, 'wait form '//achar(iachar('a') + form - 1))
    end do
    call acc_delete(a)
    call check(acc_wait_any(2, [acc_async_sync, acc_async_sync]) == -1, 'wait_any with no queue')
    call check(acc_wait_any(0, [1]) == -1, 'wait_any with count 0')
  end subroutine

  subroutine wait_for_first_queue(form)
    integer, intent(in) :: form
    select case (form)
    case (1); call acc_wait(1)
    case (2); call acc_async_wait(1)
    case (3); call acc_wait_device(1, 0)
    case (4); call acc_wait_all()
    case (5); call acc_async_wait_all()
    case (6); call acc_wait_all_device(0)
    case (7); call acc_wait_async(1, 2)
    case (8); call acc_wait_device_async(1, 2, 0)
    case (9); call acc_wait_all_async(2)
    case (10); call acc_wait_all_device_async(2, 0)
    case (11); do while (.not. acc_async_test(1)); end do
    case (12); do while (.not. acc_async_test_device(1, 0)); end do
    case (13); do while (.not. acc_async_test_all()); end do
    case (14); do while (.not. acc_async_test_all_device(0)); end do
    case (15); call check(acc_wait_any(2, [acc_async_sync, 1]) == 2, 'wait_any')
    case (16); call check(acc_wait_any_device(1_8, [1], 0) == 1, 'wait_any_device')
    case (17)
      !$acc wait(devnum: 0: queues: 1)
    case (18)
      !$acc wait(1) async(2) if(form > 0)
    end select
    call acc_wait(2)
  end subroutine
end module
