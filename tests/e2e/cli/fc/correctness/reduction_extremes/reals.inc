! Every real and complex operator for the kind k. Over n iterations, each variable must keep its extreme value.
integer, intent(in) :: n
real(k) :: infinity, zero, low(n), high(n), zeros(n), total, factor, largest, smallest, negative, subnormal
complex(k) :: complex_total, complex_factor
integer :: i
infinity = ieee_value(infinity, ieee_positive_inf); zero = ieee_value(zero, ieee_negative_zero)
low = -infinity; high = infinity; zeros = zero
total = zero; factor = zero; largest = -infinity; smallest = infinity; negative = -huge(zero); subnormal = -1
complex_total = cmplx(zero, zero, k); complex_factor = (3, 0)
!$acc parallel loop reduction(+:total, complex_total) reduction(*:factor, complex_factor) &
!$acc reduction(max:largest, negative, subnormal) reduction(min:smallest)
do i = 1, n
  total = total + zeros(i)
  factor = factor * (zeros(i) - 1)
  largest = max(largest, low(i))
  smallest = min(smallest, high(i))
  negative = max(negative, -huge(zero) / 2)
  subnormal = max(subnormal, -tiny(zero) / 4)
  complex_total = complex_total + cmplx(zeros(i), zeros(i), k)
  complex_factor = complex_factor * (0, 1)
end do
call check('real +', k, n, total == 0 .and. sign(1.0_k, total) < 0)
call check('real *', k, n, factor == 0 .and. sign(1.0_k, factor) == -(-1)**n)
call check('real max min', k, n, largest == -infinity .and. smallest == infinity)
call check('negative max', k, n, negative == -huge(zero) / merge(2, 1, n > 0))
call check('subnormal max', k, n, subnormal == merge(-tiny(zero) / 4, -1.0_k, n > 0))
call check('complex +', k, n, complex_total == 0 .and. all(sign(1.0_k, [complex_total%re, complex_total%im]) < 0))
call check('complex *', k, n, complex_factor == merge((0, 3), (3, 0), n > 0))

!$acc kernels
do i = 1, n
  total = total + zeros(i)
  largest = max(largest, low(i))
  if (high(i) < smallest) smallest = high(i)
end do
negative = maxval(low)
factor = minval(high, mask=zeros > 0)
!$acc end kernels
call check('real + in kernels', k, n, total == 0 .and. sign(1.0_k, total) < 0)
call check('real max min in kernels', k, n, largest == -infinity .and. smallest == infinity)
call check('maxval minval', k, n, negative == merge(-infinity, -huge(zero), n > 0) .and. factor == huge(zero))
