! Lennard-Jones forces with a neighbour list, saved work arrays and a local `declare`.
subroutine molecular_dynamics(n, x, y, k)
  implicit none
  integer :: n, k(n), atoms, i, j, m
  real(8) :: x(3, n/3), y(3, n/3), d(3), f(3), r2, energy, start, finish
  integer, allocatable, save :: list(:, :)
  integer :: found(n/3)
  !$acc declare create(found)
  call cpu_time(start)
  atoms = n/3
  if (.not. allocated(list)) allocate(list(atoms, atoms))
  energy = 0
  !$acc data copyin(x) copyout(y) create(list)
  !$acc parallel loop private(d)
  do i = 1, atoms
    found(i) = 0
    do j = 1, atoms
      d = x(:, i) - x(:, j)
      d = d - 8*nint(d/8)
      if (i == j .or. dot_product(d, d) > 4) cycle
      found(i) = found(i) + 1
      list(found(i), i) = j
    end do
  end do
  !$acc parallel loop gang reduction(+:energy) private(f)
  do i = 1, atoms
    f = 0
    !$acc loop vector reduction(+:f, energy) private(d, r2)
    do m = 1, found(i)
      d = x(:, i) - x(:, list(m, i))
      r2 = 1 + sum(d**2)
      f = f + 24*(2/r2**7 - 1/r2**4)*d
      energy = energy + 2*(r2**(-6) - r2**(-3))
    end do
    y(:, i) = f
  end do
  !$acc end data
  call cpu_time(finish)
  x(1, 1) = energy
  k(1) = merge(1, 0, finish >= start)
end subroutine
