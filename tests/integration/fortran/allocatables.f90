! Allocatables, pointers and a common block.
subroutine allocatables(n, x, y, k)
  implicit none
  integer :: n, k(n), i, first, second
  real(8) :: x(n), y(n)
  real(8), allocatable :: grid(:, :), copy(:)
  real(8), target :: store(2*n)
  real(8), pointer :: odd(:)
  common /offsets/ first, second
  first = 2
  second = 5
  allocate (grid(0:1, -n:-1), copy(n))
  store = 1
  odd(3:) => store(1::2)
  !$acc kernels
  do i = 1, n
    grid(:, -i) = x(i) + first
    grid(1, -i) = grid(0, -i)*second
    copy(i) = y(i)
  end do
  !$acc end kernels
  !$acc serial copy(store)
  copy = 2*copy
  odd = copy + odd
  y = odd(n + 2:3:-1) + grid(1, :)
  x = store(2:n + 1)
  k(1) = merge(lbound(odd, 1), 0, allocated(grid))
  !$acc end serial
end subroutine
