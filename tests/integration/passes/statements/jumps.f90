! flang prints each of these loops as a control flow graph.
subroutine jumps(n, m, a, r)
  implicit none
  integer :: n, m, i, j, k, t, s, stride
  real(8) :: a(n, m), r(n, m), x, y, u, w(8)

  ! Mandelbrot
  !$acc parallel loop collapse(2)  ! gang, vector
  do j = 1, m
    do i = n, 1, -2
      x = 0; y = 0
      do k = 1, 20
        u = x*x - y*y + (i - 30)/16d0
        y = 2*x*y + (j - 18)/16d0
        x = u
        if (x*x + y*y > 4) exit
      end do
      r(i, j) = k
    end do
  end do

  s = 0; stride = -3
  !$acc parallel loop reduction(+:s)  ! gang, vector
  do i = n, 2, stride
    if (a(i, 1) < 0) cycle
    select case (mod(i, 4))
    case (0)
      s = s + 1
    case (1:2)
      s = s + i
    case default
      goto 10
    end select
    a(i, 1) = -1
10  continue
  end do
  r(2, 1) = s

  ! A search, and a loop that ends normally: both leave a value in their variable.
  !$acc parallel loop  ! gang, vector
  do i = 1, n
    !$acc loop seq
    do k = 1, m
      if (a(i, k) > 80) exit
    end do
    t = k
    do k = 2, i, 3
      t = t + 100
    end do
    r(i, 2) = t + 10000*k
  end do

  !$acc parallel loop gang private(w)  ! gang
  do j = 3, m
    t = 0; u = 1d9
    do while (u > 400)
      u = 0
      !$acc loop vector reduction(max:u)  ! vector
      do i = 1, n
        if (abs(a(i, j)) < 2) cycle
        a(i, j) = aint(a(i, j)/2)
        u = max(u, a(i, j)**2*j)
      end do
      !$acc loop vector  ! vector
      do i = 1, 8
        w(i) = a(n + 1 - i, j)
      end do
      a(1, j) = w(2) + w(8)
      t = t + 1
      if (t == 5) exit
    end do
    r(2, j) = t
  end do

  !$acc parallel loop tile(8, 4)
  do j = 1, m
    do i = 1, n
      if (mod(i + j, 3) == 0) cycle
      a(i, j) = a(i, j) + i*j
    end do
  end do

  !$acc parallel loop collapse(2)
  do j = 1, 0*m
    do i = 1, -n
      if (i == j) cycle
      a(1, 1) = 1d6
    end do
  end do

  !$acc parallel
  !$acc loop auto  ! sequential
  do i = 1, n
    if (i > 7) exit
    a(i, 2) = i
  end do
  a(1, 3) = i
  !$acc end parallel

  !$acc parallel loop  ! gang, vector
  do concurrent (i = 1:n, j = 1:m:2)
    a(i, j) = a(i, j) - j
  end do
end subroutine
