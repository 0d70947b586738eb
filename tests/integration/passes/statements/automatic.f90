subroutine automatic(n, m, a, r)
  implicit none
  integer :: n, m, i, j, step, steps, bits, least, pick(n)
  real(8) :: a(n, m), r(n, m), b(n, m), flat(n*m), s, p, top, change, t
  logical :: every, some
  s = 5; p = 2; top = -1d3; bits = 1; least = 1000; every = .true.; some = .false.; steps = 2
  pick = [(mod(7*i, n) + 1, i = 1, n)]
  !$acc kernels
  do j = 1, m  ! gang
    do i = 1, n  ! vector
      s = s + a(i, j) - i
      if (i == j .and. i < 9) p = p*2
      top = max(a(i, j), top)
      if (least > int(a(i, j))) least = int(a(i, j))
      bits = ieor(bits, i*j)
      every = every .and. a(i, j) > -200
      some = some .or. a(i, j) > 90
    end do
  end do
  r(1:7, 1) = [s, p, top, real(least, 8), real(bits, 8), merge(1d0, 0d0, every), merge(1d0, 0d0, some)]
  do i = 1, n  ! sequential
    s = s + a(i, 1)
    r(i, 2) = s
  end do
  top = 0
  do i = 1, n  ! sequential
    if (a(i, 1) > top) top = a(i, 2)
  end do
  r(9, 1) = top
  do j = 1, m  ! gang
    t = j
    do i = 1, n  ! vector
      flat((j - 1)*n + i) = a(pick(i), j)
      t = t + a(i, j)
    end do
    r(8, j) = t
  end do
  do j = 1, m - 1  ! sequential
    do i = 1, n + 1
      flat((j - 1)*n + i) = flat((j - 1)*n + i) + j
    end do
  end do
  do concurrent (i = 1:n)  ! gang, vector
    r(i, 3) = flat(i*m) + t
  end do
  !$acc end kernels

  ! The host's `steps` is out of date.
  !$acc data copyin(steps) create(b)
  !$acc serial present(steps)
  steps = 3
  !$acc end serial
  !$acc kernels
  do step = steps, 1, -1  ! host
    change = 0
    do j = 2, m - 1  ! gang
      do i = 1, n  ! vector
        b(i, j) = a(i, j - 1) - a(i, j + 1) + step
        change = max(change, abs(b(i, j) - a(i, j)))
      end do
    end do
    a(:, 2:m - 1) = b(:, 2:m - 1)  ! gang, vector
    r(step, 4) = change
  end do
  r(4, 4) = change + step
  !$acc end kernels
  !$acc end data

  !$acc parallel loop copy(s)  ! gang, vector
  do i = 1, n
    s = s + a(i, 2)
  end do
  r(1, 5) = s
end subroutine
