! Tests acc_map_data and the acc_memcpy routines with memory from the CUDA driver's own allocator (3.2.21).
! devices: nvidia
program foreign_device_memory
  use iso_c_binding
  use openacc
  implicit none
  interface
    type(c_ptr) function dlopen(name, flags) bind(c)
      import
      character(c_char) :: name(*)
      integer(c_int), value :: flags
    end function
    type(c_funptr) function dlsym(library, name) bind(c)
      import
      type(c_ptr), value :: library
      character(c_char) :: name(*)
    end function
    integer(c_int) function cuda_allocator(address, bytes) bind(c)
      import
      type(c_ptr) :: address
      integer(c_size_t), value :: bytes
    end function
  end interface
  integer(c_int), parameter :: rtld_now = 2
  procedure(cuda_allocator), pointer :: allocate_cuda_memory
  type(c_ptr) :: memory
  integer :: a(1000), b(1000), i
  call acc_init(acc_device_nvidia)
  call c_f_procpointer(dlsym(dlopen('libcuda.so.1'//c_null_char, rtld_now), 'cuMemAlloc_v2'//c_null_char), &
                       allocate_cuda_memory)
  if (allocate_cuda_memory(memory, 4000_c_size_t) /= 0) error stop 'cuMemAlloc failed'
  b = 7
  call acc_memcpy_to_device(memory, b, 4000)
  call acc_map_data(a, memory, 4000)
  !$acc parallel loop present(a)
  do i = 1, 1000
    a(i) = a(i) + i
  end do
  call acc_unmap_data(a)
  call acc_memcpy_from_device(b, memory, 4000)
  if (any(b /= [(7 + i, i = 1, 1000)])) error stop 'expected b(i) = 7 + i'
  print '(a)', 'PASS'
end program
