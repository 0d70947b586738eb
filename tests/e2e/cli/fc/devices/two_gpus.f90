! Tests device selection and shutdown on the test driver's two GPUs. ACC_DEVICE_NUM gives the default device.
program two_gpus
  use iso_c_binding
  use openacc
  implicit none
  integer :: default_number, other_number, a(100), b(100), i, form
  integer(c_size_t) :: initial_free_bytes(0:1)
  default_number = acc_get_device_num(acc_device_nvidia)
  other_number = 1 - default_number

  call acc_set_device_num(other_number, acc_device_nvidia)
  call acc_set_device_type(acc_device_nvidia)
  call expect_device(other_number, 'acc_set_device_type')
  call acc_set_device_num(-1, acc_device_nvidia)
  call expect_device(default_number, 'acc_set_device_num(-1)')
  !$acc set device_num(other_number)
  !$acc wait(devnum: default_number: queues: 1)
  call expect_device(other_number, 'wait(devnum)')
  i = -5
  !$acc set device_num(i)
  call expect_device(default_number, 'set device_num(-5)')

  call acc_set_default_async(6)
  call acc_set_device_type(acc_device_host)
  call acc_set_device_num(1, acc_device_none)
  if (acc_get_device_type() /= acc_device_host) error stop 'acc_device_none changed the device type'
  !$acc set device_type(host) device_num(0)
  !$acc set device_type(nvidia)
  call expect_device(1, 'acc_set_device_num(1, acc_device_none) on the host')
  call acc_init_device(other_number, acc_device_nvidia)
  call expect_device(other_number, 'acc_init_device')
  if (acc_get_default_async() /= 6) error stop 'the default queue changed with the device'

  call acc_set_device_num(0, acc_device_nvidia)
  !$acc enter data create(a)
  !$acc parallel loop present(a)
  do i = 1, 100
    a(i) = i
  end do
  call acc_set_device_num(1, acc_device_nvidia)
  call acc_create(b)
  call acc_memcpy_d2d(b, a, 400, 1, 0)
  call acc_copyout(b)
  if (sum(b) /= 5050) error stop 'acc_memcpy_d2d'
  call acc_shutdown_device(0, acc_device_nvidia)

  initial_free_bytes = get_free_bytes()
  do form = 1, 4
    do i = 0, 1
      call acc_set_device_num(i, acc_device_nvidia)
      call acc_create(a)
      if (.not. c_associated(acc_malloc(100000))) error stop 'acc_malloc'
    end do
    select case (form)
    case (1)
      !$acc shutdown
    case (2)
      !$acc shutdown device_type(nvidia)
    case (3)
      call acc_shutdown(acc_device_nvidia)
    case (4)
      !$acc shutdown device_num(0)
      if (.not. acc_is_present(a)) error stop 'shutdown device_num(0) affected device 1'
      call acc_shutdown_device(1, acc_device_nvidia)
    end select
    if (any(get_free_bytes() /= initial_free_bytes)) error stop 'shutdown left memory allocated'
  end do
  print '(a)', 'PASS'
contains
  subroutine expect_device(expected, operation)
    integer, intent(in) :: expected
    character(*), intent(in) :: operation
    character(20) :: name
    call acc_get_property_string(99, acc_device_current, acc_property_name, name)
    if (acc_get_device_num(acc_device_nvidia) /= expected .or. name /= 'Test GPU 1'//achar(iachar('0') + expected)) &
      error stop 'wrong device after '//operation
  end subroutine

  function get_free_bytes() result(free_bytes)
    integer(c_size_t) :: free_bytes(0:1)
    integer :: number
    free_bytes = [(acc_get_property(number, acc_device_nvidia, acc_property_free_memory), number = 0, 1)]
  end function
end program
