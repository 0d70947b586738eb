! Each loop has a cache directive, and fills one plane of b. The test lists what becomes of each.
subroutine cached(n, m, a, w, b, total)
  implicit none
  integer :: n, m, i, j, k
  integer(8) :: a(0:n+1, -1:m), w(0:3, m), b(n, m, 7), total, s

  !$acc parallel loop gang vector num_gangs(2) vector_length(50)
  do i = 1, n
    !$acc cache(a(i-1:i+1, 0))
    b(i, 1, 1) = a(i-1, 0) + 2*a(i, 0) + 3*a(i+1, 0)
    if (i + 7 <= n) b(i, 1, 1) = b(i, 1, 1) + a(i+7, 0)
  end do

  !$acc parallel loop gang num_gangs(2)
  do j = 1, m
    !$acc cache(readonly: w(0:3, j))
    !$acc loop vector
    do i = 1, n - 2
      !$acc cache(a(i:i+3, j))
      s = 0
      do k = 0, 3
        s = s + w(k, j)*a(i+3-k, j)
      end do
      b(i, j, 2) = s
    end do
  end do

  !$acc parallel loop gang vector tile(8, 4) num_gangs(3) reduction(+:total)
  do j = 1, m - 1
    do i = 1, n
      !$acc cache(a(i-1:i+1, j-1:j+1))
      b(i, j, 3) = a(i-1, j) + 2*a(i+1, j) + 3*a(i, j-1) + 4*a(i, j+1) + 5*a(i, j)
      total = total + a(i, j)
    end do
  end do

  ! The section is too small for what the loop reads.
  !$acc parallel loop gang worker vector
  do i = 1, n
    !$acc cache(a(i, 0))
    b(i, 1, 4) = a(i-1, 0) - a(i+1, 0)
  end do

  !$acc parallel loop
  do i = 1, n
    !$acc cache(b(i, 1, 5))
    b(i, 1, 5) = b(i, 1, 5) + b(i, 1, 5) + 1
  end do

  !$acc parallel loop
  do i = 1, n
    !$acc cache(a(i, 0))
    b(i, 1, 6) = a(i, 0)
  end do

  !$acc parallel loop
  do i = n, 1, -1
    !$acc cache(a(i-1:i+1, 0))
    b(i, 1, 7) = a(i-1, 0) + a(i+1, 0)
  end do

  !$acc parallel loop reduction(+:total)
  do i = 1, n
    !$acc cache(a(i-1:i+1, 0))
    total = total + a(i-1, 0)*a(i+1, 0)
  end do
end subroutine

! Two sizes for the price of one build.
subroutine twice(n, m, a, w, b, total, n2, m2, a2, w2, b2, total2)
  implicit none
  integer :: n, m, n2, m2
  integer(8) :: a(0:n+1, -1:m), w(0:3, m), b(n, m, 7), total
  integer(8) :: a2(0:n2+1, -1:m2), w2(0:3, m2), b2(n2, m2, 7), total2
  call cached(n, m, a, w, b, total)
  call cached(n2, m2, a2, w2, b2, total2)
end subroutine
