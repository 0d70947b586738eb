! Jacobi sweeps that print their progress.
subroutine convergence_report(n, x, y, k)
  implicit none
  integer :: n, k(n), sweep, i
  real(8) :: x(n), y(n), change
  do sweep = 1, 2
    change = 0
    !$acc parallel loop reduction(max:change)
    do i = 2, n - 1
      y(i) = (x(i - 1) + x(i + 1))/2
      change = max(change, abs(y(i) - x(i)))
    end do
    x(2:n-1) = y(2:n-1)
    print *, 'sweep', sweep, 'change', change, change < 1
    write (*, '(a, i4, 2x, f10.5, es12.3)') 'sweep', sweep, change, change
  end do
  print *, k(1:3), real(x(1:2))
  print '(3i5)', k(1:5)
  write (*, 1) k(1), x(1), -1d3*x(2), 0d0, .true., (i, y(i)/10, i = 1, 3)
1 format('it''s', i4.3, 2e13.4, d11.3, l2/ 2(i0, ' =', f6.4, :, ' and '))
end subroutine
