! Tests that each device calls the bind target for its own type, in routines of another file.
program bind_device_types
  use openacc
  use bind_variants
  implicit none
  integer :: codes(6), expected(6)
  logical :: is_gpu
  is_gpu = acc_get_device_type() == acc_device_nvidia
  expected = merge([101, 1, 101, 101, 99, 101], [1, 201, 201, 101, 3, 0], is_gpu)
  !$acc serial copyout(codes)
  codes(1) = bound_for_nvidia(1)
  codes(2) = bound_for_host(1)
  codes(3) = bound_for_both(1)
  codes(4) = bound_for_all(1)
  codes(5) = call_from_routine(1)
  codes(6) = 0
  if (is_gpu) codes(6) = printing_on_host(1)
  !$acc end serial
  if (any(codes /= expected)) then
    print *, 'codes =', codes, 'expected =', expected
    error stop 'a kernel called the wrong bind target'
  end if
  if (bound_for_host(1) /= 1 .or. call_from_routine(1) /= 3) error stop 'host code must ignore bind'
  print '(a)', 'PASS'
end program
