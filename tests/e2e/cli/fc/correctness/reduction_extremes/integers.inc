! Every integer and logical operator for the kind k. Over n iterations, each variable must keep its extreme value.
integer, intent(in) :: n
integer(k), parameter :: highest = huge(0_k), lowest = -highest - 1_k
integer(k) :: low(n), high(n), total, factor, largest, smallest, all_bits, any_bits, odd_bits, found_max, found_min
logical(k) :: flags(n), conjunction, disjunction, even_false, odd_true
integer :: i
low = lowest; high = highest; flags = .true.
total = lowest; factor = lowest; largest = lowest; smallest = highest; all_bits = -1; any_bits = 0; odd_bits = 1
conjunction = .true.; disjunction = .false.; even_false = .true.; odd_true = .false.
!$acc parallel loop reduction(+:total) reduction(*:factor) reduction(max:largest) reduction(min:smallest) &
!$acc reduction(iand:all_bits) reduction(ior:any_bits) reduction(ieor:odd_bits) reduction(.and.:conjunction) &
!$acc reduction(.or.:disjunction) reduction(.eqv.:even_false) reduction(.neqv.:odd_true)
do i = 1, n
  if (i == n) total = total + high(i)
  factor = factor * (high(i) / highest)
  largest = max(largest, low(i))
  smallest = min(smallest, high(i))
  all_bits = iand(all_bits, ior(low(i), high(i)))
  any_bits = ior(any_bits, iand(low(i), high(i)))
  odd_bits = ieor(odd_bits, low(i))
  conjunction = conjunction .and. flags(i)
  disjunction = disjunction .or. .not. flags(i)
  even_false = even_false .eqv. .not. flags(i)
  odd_true = odd_true .neqv. flags(i)
end do
call check('integer + *', k, n, total == merge(-1_k, lowest, n > 0) .and. factor == lowest)
call check('integer max min', k, n, largest == lowest .and. smallest == highest)
call check('iand ior ieor', k, n, all_bits == -1 .and. any_bits == 0 .and. odd_bits == 1 + mod(n, 2) * lowest)
call check('.and. .or.', k, n, logical(conjunction .and. .not. disjunction, 4))
call check('.eqv. .neqv.', k, n, logical((even_false .eqv. mod(n, 2) == 0) .and. (odd_true .eqv. mod(n, 2) == 1), 4))

found_max = lowest; found_min = highest; all_bits = -1
!$acc kernels
do i = 1, n
  found_max = max(found_max, low(i))
  if (high(i) < found_min) found_min = high(i)
  all_bits = iand(all_bits, ior(low(i), high(i)))
  conjunction = conjunction .and. flags(i)
end do
largest = maxval(low)
!$acc end kernels
call check('integers in kernels', k, n, all([found_max, largest] == lowest) .and. found_min == highest)
call check('bits in kernels', k, n, logical(all_bits == -1 .and. conjunction, 4))
