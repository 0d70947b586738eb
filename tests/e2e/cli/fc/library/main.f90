! Runs every check, unless its input names a way to misuse the library.
program library
  use data_checks
  use device_checks
  implicit none
  logical, external :: header
  character(30) :: misuse
  integer :: a(n)
  read '(a)', misuse
  if (misuse /= '') call commit(a)
  call counts
  call queued_counts
  call sections
  call any_type(a)
  call device_memory
  call attachments
  call queries
  call check_absent_devices
  call sides
  call switching
  call directives(never=misuse /= '')
  call default_queue
  call waits
  call check(header(), 'openacc_lib.h in fixed form')
  print '(i0, a)', passed, ' passed'
contains
  subroutine commit(assumed)
    integer :: assumed(*), b(n)
    integer, allocatable :: unallocated(:)
    type(c_ptr) :: memory
    memory = acc_malloc(4)
    !$acc enter data create(b(:4))
    select case (misuse)
    case ('absent'); call acc_update_self(a)
    case ('partly_present'); call acc_copyin(b)
    case ('assumed_size'); call acc_copyin(assumed)
    case ('negative_length'); call acc_copyin(a, -4)
    case ('strided_length'); call acc_copyin(a(::2), 8)
    case ('queue'); call acc_wait(-7)
    case ('device_type'); call acc_set_device_type(77)
    case ('device_number'); call acc_set_device_num(5, acc_device_nvidia)
    case ('null_address'); call acc_memcpy_to_device(c_null_ptr, a, 4)
    case ('host_address'); call acc_memcpy_to_device(acc_hostptr(acc_deviceptr(b)), a, 4)
    case ('past_the_end'); call acc_memcpy_from_device(a, memory, 8)
    case ('not_mapped'); call acc_unmap_data(b)
    case ('still_mapped'); call acc_free(acc_deviceptr(b))
    case ('null_data'); call acc_copyin(unallocated, 4)
    case ('null_unmap'); call acc_unmap_data(unallocated)
    case ('negative_count'); b = acc_wait_any(-1, [1])
    case ('negative_wait_device'); call acc_wait_device(1, -1)
    case ('negative_init_device'); call acc_init_device(-1, acc_device_nvidia)
    case ('negative_shutdown_device'); call acc_shutdown_device(-1, acc_device_nvidia)
    case ('freed_by_shutdown'); call acc_shutdown(acc_device_nvidia); call acc_free(memory)
    case ('no_directives'); call absent
    end select
  end subroutine
end program
