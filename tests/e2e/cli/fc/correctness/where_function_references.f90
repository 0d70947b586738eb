! Tests that a scalar or nonelemental function inside WHERE is evaluated once, without the mask.
program where_function_references
  implicit none
  real :: actual(50), expected(50), scale
  integer :: i
  scale = 9; actual = [(mod(7 * i, 11) - 5, i = 1, 50)]; expected = actual
  where (expected > 0)
    expected = expected + aint(scale / 4) * sum(expected) + cshift(expected, 1)
  elsewhere (expected > minval(expected))
    expected = maxval(expected + 1) + reverse(expected)
  end where
  !$acc kernels
  where (actual > 0)
    actual = actual + aint(scale / 4) * sum(actual) + cshift(actual, 1)
  elsewhere (actual > minval(actual))
    actual = maxval(actual + 1) + reverse(actual)
  end where
  !$acc end kernels
  if (any(actual /= expected)) error stop 'actual /= expected'
  print '(a)', 'PASS'
contains
  pure function reverse(values)
    !$acc routine seq
    real, intent(in) :: values(50)
    real :: reverse(50)
    reverse = values(50:1:-1)
  end function
end program
