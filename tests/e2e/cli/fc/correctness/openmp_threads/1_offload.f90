! What each OpenMP thread of 2_main.f90 runs.
module offload
  use openacc
  implicit none
  integer, parameter :: n = 200
  integer :: weights(n), launch_count = 0
contains
  ! `weights` is mapped and unmapped by all threads; `column` belongs to the calling thread.
  subroutine update_column(column, increment, total)
    integer, intent(inout) :: column(:)
    integer, value :: increment
    integer, intent(out) :: total
    integer :: i
    total = 0
    !$acc data copyin(weights) copy(column)
    !$acc parallel loop async
    do i = 1, n
      column(i) = column(i) + increment * weights(i)
    end do
    !$acc parallel loop reduction(+:total) wait
    do i = 1, n
      total = total + column(i)
    end do
    !$acc end data
  end subroutine

  ! Threads share the queues of a device, so these kernels do not overlap.
  subroutine count_launch()
    !$acc serial present(launch_count) async(40)
    launch_count = launch_count + 1
    !$acc end serial
    !$acc wait(40)
  end subroutine
end module
