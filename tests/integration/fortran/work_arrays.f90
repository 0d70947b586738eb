! Private arrays whose size is known only at run time, and reductions of an array, a complex number and a logical.
subroutine work_arrays(n, x, y, k)
  implicit none
  integer :: n, k(n), i, bins(0:3), tally(-2:n)
  real(8) :: x(n), y(n), work(-1:n - 2), offsets(3)
  complex(8) :: total
  logical :: any_large
  bins = 1
  tally = 0
  offsets = [1, 2, 3]
  total = (1, 2)
  any_large = .false.
  !$acc parallel loop private(work) firstprivate(offsets) reduction(+:bins, total) reduction(.or.:any_large)
  do i = 1, n
    work = x*i
    work(-1) = offsets(2)
    y(i) = sum(work) + work(i - 2)
    bins(modulo(k(i), 4)) = bins(modulo(k(i), 4)) + i
    total = total + cmplx(x(i), i, 8)
    any_large = any_large .or. k(i) > 11
  end do
  !$acc parallel loop copy(tally) reduction(max:tally)
  do i = 1, n
    tally(i/2 - 2) = max(tally(i/2 - 2), i)
  end do
  k(6:12) = tally(-2:4)
  x(1:2) = [total%re, total%im]
  k(1:4) = bins
  k(5) = merge(1, 0, any_large)
end subroutine
