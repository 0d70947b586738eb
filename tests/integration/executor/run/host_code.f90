! The module comes first. Each paragraph after it is one procedure, which a test compiles alone.
module m
  type bag
    integer :: n
    real, allocatable :: v(:)
    real, pointer :: p(:)
  end type
  real :: fixed(3), plain = 1, linked(3)
  real, allocatable :: grown(:), loose(:)
  !$acc declare create(fixed, grown) link(linked)
contains
  real function lookup(i)
    !$acc routine seq
    integer, value :: i
    lookup = fixed(i) + grown(i)
  end function
  real function undeclared(i)
    !$acc routine seq
    integer, value :: i
    undeclared = plain + loose(i) + linked(i)
  end function
end module

subroutine sections(n, a, b)
  integer :: n, i, j
  real :: a(2:n, 3), b(0:, :)
  !$acc parallel loop copy(a(3:4, 2:3)) copyin(b(1:2, :))
  do j = 2, 3
    do i = 3, 4
      a(i, j) = b(i - 2, j)
    end do
  end do
end subroutine

subroutine every_other(a)
  real :: a(:)
  call work(a(size(a):1:-2))
contains
  subroutine work(x)
    real :: x(:)
    integer :: i
    !$acc parallel loop
    do i = 1, size(x)
      x(i) = i
    end do
  end subroutine
end subroutine

subroutine allocations(a)
  type cell
    real, allocatable :: v(:)
  end type
  real :: a(3)
  real, allocatable :: c(:), d(:), e(:, :)
  real, pointer :: p(:)
  type(cell), allocatable :: cells(:)
  integer :: first, second
  allocate(c(0:2), source=10.0)
  allocate(d, source=a)
  allocate(e(2, 2), stat=first)
  allocate(e(3, 3), stat=second)
  allocate(p(3), cells(2))
  allocate(cells(2)%v(3))
  cells(2)%v = d
  call move_alloc(c, d)
  p = d + cells(2)%v
  a = p
  if (first /= 0 .or. second == 0 .or. size(e) /= 4 .or. allocated(c) .or. allocated(cells(1)%v)) stop 1
  deallocate(p, cells)
end subroutine

subroutine assumed_size(n, a)
  integer :: n, i
  real :: a(2, *)
  !$acc parallel loop copy(a(:, 1:n))
  do i = 1, n
    a(2, i) = a(1, i)
  end do
end subroutine

subroutine allocatables(a)
  real :: a(3)
  real, allocatable :: t(:)
  integer :: i
  allocate(t(-1:3))
  t = 5
  !$acc enter data copyin(t(1:3))
  t = 0
  !$acc parallel loop present(t(1:3))
  do i = 1, 3
    t(i) = t(i) + a(i)
  end do
  !$acc exit data copyout(t(1:3))
  a = t(1:3) + t(0)
  deallocate(t)
end subroutine

subroutine components(a)
  use m
  real, target :: a(3)
  type(bag) :: b
  integer :: i
  allocate(b%v(3))
  b%n = 10
  b%p => a
  !$acc enter data copyin(a)
  !$acc parallel loop copyout(b%v) copy(b) attach(b%p)
  do i = 1, 3
    b%v(i) = b%n * b%p(i)
  end do
  !$acc exit data delete(a)
  do i = 1, 3
    a(i) = b%v(i) + b%p(i)
  end do
end subroutine

subroutine declared(a)
  use m
  real :: a(3)
  integer :: i, round
  do round = 1, 2
    allocate(grown(3 * round))
    fixed = a
    grown = 10
    !$acc update device(fixed, grown)
    fixed = 0
    !$acc parallel loop
    do i = 1, 3
      a(i) = lookup(i)
    end do
    deallocate(grown)
  end do
end subroutine

subroutine declared_locally(a)
  real :: a(3)
  real, allocatable :: t(:)
  !$acc declare create(t)
  integer :: i
  allocate(t(3))
  t = 0
  !$acc parallel loop
  do i = 1, 3
    t(i) = 2 * a(i)
  end do
  a = t
  !$acc update self(t)
  a = a + t
  deallocate(t)
end subroutine

subroutine not_declared(a)
  use m
  real :: a(3)
  integer :: i
  allocate(loose(3))
  plain = 100
  loose = a
  linked = 10
  !$acc parallel loop copyin(linked)
  do i = 1, 3
    a(i) = undeclared(i)
  end do
end subroutine

subroutine optionals(a)
  real :: a(3)
  call work(a)
  call work(a, [10., 20., 30.])
contains
  subroutine work(x, extra)
    real :: x(:)
    real, optional :: extra(:)
    integer :: i
    !$acc parallel loop copyin(extra)
    do i = 1, 3
      x(i) = x(i) + 1
      if (present(extra)) x(i) = x(i) + extra(i)
    end do
  end subroutine
end subroutine

subroutine device_addresses(a)
  real :: a(3)
  !$acc data copy(a)
  !$acc host_data use_device(a)
  call work(a)
  !$acc end host_data
  !$acc end data
contains
  subroutine work(x)
    real :: x(3)
    integer :: i
    !$acc parallel loop deviceptr(x)
    do i = 1, 3
      x(i) = -x(i)
    end do
  end subroutine
end subroutine

subroutine regrow(a, flag, z)
  integer, allocatable :: a(:)
  logical :: flag
  complex :: z
  integer :: total
  total = sum(a)
  deallocate(a)
  allocate(a(3))
  a = total
  flag = .not. flag
  z = z * z
end subroutine

real function element(n, a, i)
  integer :: n, i
  real :: a(0:n)
  element = a(i)
end function

real function unsized(a, i)
  integer :: i
  real :: a(*)
  unsized = a(i)
end function

subroutine reads(n)
  read *, n
end subroutine
