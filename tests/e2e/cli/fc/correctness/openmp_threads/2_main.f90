! Tests OpenMP threads that share data and a device, each with its own device type and default queue (2.3.1).
! flags: -fopenmp
program openmp_threads
  use offload
  use omp_lib
  implicit none
  integer, parameter :: thread_count = 4, step_count = 30
  integer :: table(n, thread_count), thread, step, total, i
  integer(acc_device_kind) :: initial_type
  weights = [(i, i = 1, n)]
  table = 0
  initial_type = acc_get_device_type()
  call acc_copyin(launch_count)
  !$omp parallel num_threads(thread_count) private(thread, step, total)
  thread = omp_get_thread_num() + 1
  call acc_set_default_async(thread)
  if (thread == 2) call acc_set_device_type(acc_device_host)
  !$omp barrier
  if (acc_get_default_async() /= thread) error stop 'another thread changed the default queue'
  if (acc_get_device_type() /= merge(acc_device_host, initial_type, thread == 2)) error stop 'wrong device type'
  do step = 1, step_count
    call update_column(table(:, thread), thread, total)
    if (total /= step * thread * sum(weights)) error stop 'wrong reduction result'
    if (thread /= 2) call count_launch()
  end do
  !$omp end parallel
  call acc_copyout(launch_count)
  if (launch_count /= (thread_count - 1) * step_count) error stop 'kernels of one queue overlapped'
  do thread = 1, thread_count
    if (any(table(:, thread) /= step_count * thread * weights)) error stop 'wrong table'
  end do
  if (acc_is_present(weights) .neqv. initial_type == acc_device_host) error stop 'weights is still present'
  print '(a)', 'PASS'
end program
