! CUDA Fortran beside OpenACC. This is only read and printed.
module m
  real, device :: g(10)
  real, constant :: k
  real, device, pointer :: p(:)
  real, managed, allocatable :: ma(:)
contains
  attributes(global) launch_bounds(256,2) subroutine kern(a, n)
    real :: a(*)
    integer, value :: n
    real, shared :: s(32)
    s(threadidx%x) = 1
    a(threadidx%x) = s(1)
  end
  subroutine h(n, x)
    real :: x(n), t
    real, device :: d(n)
    real, device, allocatable :: e(:)
    integer(8) :: st
    allocate(e(n), ma(n), stat=i)
    d = x; e = 1; p => null()
    call kern<<<1, 32>>>(d, n)
    call kern<<<1, 32, 0, st>>>(d, n)
    !$cuf kernel do <<<*, 32>>> reduce(+:t)
    do i = 1, n
      t = t + d(i)
    end do
    !$cuf kernel do(2) <<<(2,2), (4,4), stream=st>>>
    do j = 1, n
    do i = 1, n
      d(i) = j
    end do
    end do
    !$acc parallel loop
    do i = 1, n
      d(i) = 2
    end do
    deallocate(e)
  end
end
