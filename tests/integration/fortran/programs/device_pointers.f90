! A library routine that takes device addresses.
subroutine device_pointers(n, x, y, k)
  implicit none
  integer :: n, k(n)
  real(8) :: x(n), y(n)
  real(8), allocatable :: work(:)
  work = 2*x
  !$acc data copyin(work) copy(y)
  !$acc host_data use_device(work, y)
  call device_axpy(n, 3d0, work, y)
  call device_axpy(n - 10, 1d0, work(11), y(2:))
  !$acc end host_data
  !$acc end data
end subroutine
subroutine device_axpy(n, a, v, w)
  implicit none
  integer :: n, i
  real(8) :: a, v(n), w(n)
  !$acc parallel loop deviceptr(v, w)
  do i = 1, n
    w(i) = w(i) + a*v(i)
  end do
end subroutine
