! Tests that sums of real(4) keep subnormal numbers, which a GPU's atomic addition flushes to zero.
program subnormal_sum
  implicit none
  real :: term, reduced, updated(2)
  integer :: i
  term = transfer(1, term); reduced = 0; updated = [0.0, term]
  !$acc parallel loop reduction(+:reduced)
  do i = 1, 500
    reduced = reduced + term
    !$acc atomic update
    updated(1) = updated(1) + term
    !$acc atomic update
    updated(2) = updated(2) - mod(i, 1)
  end do
  if (any(transfer([reduced, updated], [0]) /= [500, 500, 1])) error stop 'a subnormal sum was flushed to zero'
  print '(a)', 'PASS'
end program
