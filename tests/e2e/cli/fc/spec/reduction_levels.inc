! One operator over the whole launch and then inside each gang. NEW(x, e) applies it, and WHOLE(a) is the intrinsic.
logical function NAME(a)
  TYPE_, intent(in) :: a(m, n)
  TYPE_ :: total, own, columns(n)
  integer :: i, j
  total = IDENTITY
  !$acc CONSTRUCT loop gang private(own) reduction(OPERATOR_:total)
  do j = 1, n
    own = IDENTITY
    !$acc loop LEVEL reduction(OPERATOR_:own)
    do i = 1, m
      own = NEW(own, a(i, j))
    end do
    columns(j) = own
    total = NEW(total, own)
  end do
  NAME = (total EQUALS WHOLE(a)) .and. all([(columns(j) EQUALS WHOLE(a(:, j)), j = 1, n)])
end function
#undef NAME
#undef CONSTRUCT
#undef LEVEL
#undef OPERATOR_
#undef IDENTITY
#undef NEW
#undef WHOLE
