! Loops, early exits and SELECT CASE.
subroutine control_flow(n, x, y, k)
  implicit none
  integer :: n, k(n), i, j, l, total
  real(8) :: x(n), y(n), t(2, 3), u
  !$acc parallel loop private(j, l, total, t, u)
  do i = 1, n
    total = 0
    do j = k(i), -3, -2
      total = total + j
    end do
    do concurrent(j = 1:2, l = 1:3)
      t(j, l) = j*x(i) + l
    end do
    if (total > 0) then
      y(i) = t(2, 3)
    else if (total < 0) then
      y(i) = t(1, 2)
    end if
    k(i) = total + steps(abs(k(i)) + 1) + bucket(k(i))
    call fill(t, x(i))
    x(i) = t(2, 1) + t(1, 3)
  end do
contains
  integer function steps(start)
    !$acc routine seq
    integer, value :: start
    integer :: tries
    steps = 0
    do while (start /= 1)
      start = merge(start/2, 3*start + 1, mod(start, 2) == 0)
      steps = steps + 1
      if (steps > 12) exit
    end do
    do tries = 1, 9
      if (mod(tries, 2) == 0) cycle
      steps = steps + tries
    end do
    do tries = 10, start, -3
      steps = steps + 1
    end do
    steps = steps + tries
  end function
  integer function bucket(key)
    !$acc routine seq
    integer :: key
    select case (key)
    case (:-5)
      bucket = 1000
    case (0, 2:4)
      bucket = 2000
    case (7:)
      bucket = 3000
    case default
      bucket = 4000
    end select
  end function
  subroutine fill(grid, seed)
    !$acc routine seq
    real(8) :: grid(2, 3), seed, twice
    integer :: row, column
    do concurrent(row = 1:2, column = 3:1:-2) local(twice) local_init(seed)
      twice = 2*seed
      grid(row, column) = twice + row*column
    end do
  end subroutine
end subroutine
