! Binning with atomics and with an array reduction, then a counting sort.
subroutine histogram(n, x, y, k)
  implicit none
  integer, parameter :: nb = 8
  integer :: n, k(n), counts(0:nb-1), next(0:nb-1), i, b, slot
  real(8) :: x(n), y(n), weight(nb), low, high
  low = minval(x); high = maxval(x)
  counts = 0; weight = 0
  !$acc parallel loop reduction(+:weight) copy(counts)
  do i = 1, n
    b = min(floor((x(i) - low)/(high - low)*nb), nb - 1)
    !$acc atomic
    counts(b) = counts(b) + 1
    weight(b + 1) = weight(b + 1) + y(i)
  end do
  next = [(sum(counts(:b-1)), b = 0, nb - 1)]
  !$acc parallel loop private(b, slot)
  do i = 1, n
    b = min(int((x(i) - low)/(high - low)*nb), nb - 1)
    !$acc atomic capture
    next(b) = next(b) + 1
    slot = next(b)
    !$acc end atomic
    k(slot) = b
  end do
  y(:nb) = weight
end subroutine
