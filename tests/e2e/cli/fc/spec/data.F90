! Data clauses, update, host_data, declare and async (OpenACC 3.3, sections 2.6 to 2.8, 2.13, 2.14 and 2.16).
#define CHECK(x) call expect(logical(x,4), __LINE__, errors)
#define SAME(x,y) call expect(all(abs((x)-(y)) < 1d-9), __LINE__, errors)
module base
  integer, parameter :: n = 100
  logical :: separate
contains
  subroutine expect(ok, line, errors)
    logical :: ok
    integer :: line, errors
    if (.not. ok) then
      print *, 'the check at line', line, 'failed'
      errors = errors + 1
    end if
  end subroutine
end module

logical function fails_separate_memory()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  integer, dimension(1) :: devtest
  logical :: lt(1)
  errors = 0; call random_number(a); call random_number(b); c = 0
  devtest(1) = 1; lt(1) = .true.
  !$acc enter data copyin(devtest(1:1), lt(1:1))
  !$acc parallel present(devtest(1:1), lt(1:1))
  devtest(1) = 0; lt(1) = .false.
  !$acc end parallel
  CHECK((devtest(1) == 1) .eqv. separate)
  fails_separate_memory = errors /= 0
end function

logical function fails_spellings()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  errors = 0; call random_number(a); call random_number(b); c = 0
  !$acc data pcopyin(a(1:n)) present_or_copyin(b(:n)) pcreate(c(1:))
  !$acc data present_or_create(c(:)) pcopy(a) present_or_copy(b)
  !$acc parallel loop
  do i = 1, n
    c(i) = a(i) + b(i)
  end do
  !$acc update host(c)
  !$acc end data
  !$acc end data
  SAME(c, a+b)
  !$acc enter data pcopyin(a) present_or_copyin(b(1:n)) pcreate(c)
  !$acc enter data present_or_create(c(2:n))
  !$acc kernels pcopyout(c) present_or_copyout(a)
  c = a*b
  !$acc end kernels
  !$acc exit data delete(a,b) copyout(c) finalize
  SAME(c, a*b)
  fails_spellings = errors /= 0
end function

logical function fails_zero()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  errors = 0; call random_number(a); call random_number(b); c = 0
  c = 5
  !$acc data copyin(readonly: a(1:n)) copyout(zero: c(1:n)) create(zero: b(1:n))
  !$acc parallel loop
  do i = 1, n
    c(i) = c(i) + a(i) + b(i)
  end do
  !$acc end data
  if (separate) then
    SAME(c, a)
  end if
  !$acc enter data create(zero: c)
  !$acc exit data copyout(c)
  if (separate) then
    SAME(c, 0*a)
  end if
  c = 1
  !$acc serial copyout(zero: c) create(zero:b)
  do i = 1, n
    c(i) = c(i) + a(i) + b(i)
  end do
  !$acc end serial
  if (separate) then
    SAME(c, a)
  end if
  fails_zero = errors /= 0
end function

logical function t_if_clauses()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  logical :: t, f
  integer :: one
  errors = 0; call random_number(a); call random_number(b); c = 0
  t = n > 0; f = .not. t; one = 1
  !$acc enter data copyin(a, b) create(c) if(f)
  !$acc enter data copyin(a(1:n), b(1:n), c(1:n)) if(.true.)
  !$acc parallel if(f) present(a,b,c)
  !$acc loop
  do i = 1, n
    c(i) = a(i)
  end do
  !$acc end parallel
  SAME(c, a)
  !$acc kernels if(t) present(a,b,c)
  !$acc loop
  do i = 1, n
    c(i) = b(i)
  end do
  !$acc end kernels
  !$acc update self(c) if(.false.)
  if (separate) then
    SAME(c, a)
  end if
  !$acc update self(c) if(one == 1)
  SAME(c, b)
  !$acc serial if(.false.) default(present)
  c = a + b
  !$acc end serial
  SAME(c, a+b)
  !$acc kernels if(f)
  c = a * b
  !$acc end kernels
  !$acc update device(c) if(t)
  !$acc exit data copyout(c) if(f)
  !$acc exit data copyout(c) delete(a,b) if(t)
  SAME(c, a*b)
  t_if_clauses = errors /= 0
end function

logical function fails_self_clause()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  logical :: t, f
  real(8) :: s
  errors = 0; call random_number(a); call random_number(b); c = 0
  t = n > 0; f = .not. t
  !$acc enter data copyin(a, c)
  !$acc parallel loop self
  do i = 1, n
    c(i) = a(i)
  end do
  SAME(c, a)
  !$acc kernels self(t)
  do i = 1, n
    c(i) = 2*a(i)
  end do
  !$acc end kernels
  SAME(c, 2*a)
  s = 0
  !$acc serial loop self(t) if(t) reduction(+:s)
  do i = 1, n
    s = s + c(i)
  end do
  CHECK(abs(s - sum(c)) < 1d-8)
  !$acc parallel loop self(f)
  do i = 1, n
    c(i) = 3*a(i)
  end do
  !$acc exit data copyout(c) delete(a)
  SAME(c, 3*a)
  fails_self_clause = errors /= 0
end function

logical function fails_columns()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  real(8) :: p(n,10), r(n,10)
  integer :: j
  errors = 0; call random_number(a); call random_number(b); c = 0
  call random_number(p); r = 0
  do j = 1, 10
    !$acc enter data copyin(p(1:n,j), r(1:n,j))
  end do
  do j = 1, 10
    !$acc parallel loop
    do i = 1, n
      r(i,j) = p(i,j)
    end do
  end do
  do j = 1, 10
    !$acc exit data copyout(r(1:n,j)) delete(p(1:n,j))
  end do
  SAME(r, p)
  fails_columns = errors /= 0
end function

logical function fails_counts()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  errors = 0; call random_number(a); call random_number(b); c = 0
  !$acc enter data copyin(c)
  !$acc data copyout(c) copyin(a)
  !$acc parallel loop
  do i = 1, n
    c(i) = a(i)
  end do
  !$acc exit data delete(c)
  !$acc exit data delete(c)
  !$acc end data
  SAME(c, a)
  !$acc data copyin(c)
  !$acc enter data create(c)
  !$acc parallel loop
  do i = 1, n
    c(i) = b(i)
  end do
  !$acc end data
  !$acc exit data copyout(c)
  SAME(c, b)
  fails_counts = errors /= 0
end function

logical function fails_derived_attach()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  type t
    real(8), pointer :: p(:)
    real(8), allocatable :: q(:)
    real(8), pointer :: s
    integer :: k
    real(8) :: f(4)
  end type
  type(t) :: x
  real(8), target :: g(n), u
  errors = 0; call random_number(a); call random_number(b); c = 0
  g = a; x%p => g; x%q = b; x%k = 2; u = 3; x%s => u; x%f = 0
  !$acc enter data copyin(g, u, x)
  !$acc enter data attach(x%p, x%s) copyin(x%q(1:n))
  !$acc parallel loop default(present)
  do i = 1, n
    x%p(i) = x%q(i) * x%k + x%s
  end do
  !$acc serial present(x)
  x%k = 5; x%f = 1
  !$acc end serial
  !$acc update self(x%k, x%f(2:3), x%p(1:n))
  CHECK(x%k == 5 .and. x%f(2) == 1)
  SAME(g, 2*b+3)
  !$acc exit data detach(x%p, x%s) finalize
  !$acc exit data delete(x%q)
  !$acc exit data copyout(x) delete(g, u)
  CHECK(associated(x%p, g))
  !$acc data copy(g) copyin(x)
  !$acc parallel loop attach(x%p)
  do i = 1, n
    x%p(i) = 1
  end do
  !$acc kernels attach(x%p)
  do i = 1, n
    x%p(i) = x%p(i) + 1
  end do
  !$acc end kernels
  !$acc serial attach(x%p)
  do i = 1, n
    x%p(i) = x%p(i) + 1
  end do
  !$acc end serial
  !$acc end data
  SAME(g, 0*a+3)
  fails_derived_attach = errors /= 0
end function

logical function fails_derived_member_only()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  type t
    real(8), allocatable :: q(:), r(:)
    integer :: k
  end type
  type(t) :: x
  errors = 0; call random_number(a); call random_number(b); c = 0
  x%q = a; x%r = c; x%k = 2
  !$acc data copyin(x%q) copyout(x%r(1:n))
  !$acc parallel loop
  do i = 1, n
    x%r(i) = x%q(i) * x%k
  end do
  !$acc end data
  SAME(x%r, 2*a)
  !$acc enter data copyin(x%q, x%r)
  !$acc parallel loop present(x%q, x%r)
  do i = 1, n
    x%r(i) = x%q(i) * 3
  end do
  !$acc parallel loop
  do i = 1, n
    x%r(i) = x%r(i) + x%q(i)
  end do
  !$acc exit data copyout(x%r) delete(x%q)
  SAME(x%r, 4*a)
  fails_derived_member_only = errors /= 0
end function

logical function fails_derived_implicit()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  type t
    real(8), allocatable :: q(:), r(:)
  end type
  type(t) :: x
  errors = 0; call random_number(a); call random_number(b); c = 0
  x%q = a; x%r = c
  !$acc parallel loop
  do i = 1, n
    x%r(i) = x%q(i) * 2
  end do
  SAME(x%r, 2*a)
  fails_derived_implicit = errors /= 0
end function

logical function fails_components()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  type two
    real(8) :: x, y
  end type
  type big
    real(8) :: v(n), w(n)
    type(two) :: s
  end type
  type(big) :: g
  type(two) :: v(n)
  errors = 0; call random_number(a); call random_number(b); c = 0
  g%v = a; g%w = 0; v%x = a; v%y = 0
  !$acc data copyin(g%v(1:n)) copy(g%w(1:n))
  !$acc parallel loop
  do i = 1, n
    g%w(i) = g%v(i)
  end do
  !$acc end data
  SAME(g%w, a)
  !$acc enter data copyin(g%v, g%w)
  !$acc parallel loop present(g%v, g%w)
  do i = 1, n
    g%w(i) = 2*g%v(i)
  end do
  !$acc kernels
  do i = 1, n
    g%w(i) = g%w(i) + g%v(i)
  end do
  !$acc end kernels
  !$acc exit data copyout(g%w) delete(g%v)
  SAME(g%w, 3*a)
  !$acc data copy(v)
  !$acc kernels
  v(:)%y = v(:)%x
  !$acc end kernels
  !$acc end data
  SAME(v%y, a)
  fails_components = errors /= 0
end function

logical function fails_common_block()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  real(8) :: p(n), q(n), s
  common /blk/ p, q, s
  errors = 0; call random_number(a); call random_number(b); c = 0
  p = a; s = 2
  !$acc data copy(/blk/)
  !$acc parallel loop
  do i = 1, n
    q(i) = s*p(i)
  end do
  !$acc end data
  SAME(q, 2*a)
  !$acc enter data copyin(/blk/)
  !$acc parallel loop present(p, q)
  do i = 1, n
    q(i) = 3*p(i)
  end do
  !$acc update self(q)
  !$acc exit data delete(p, q, s)
  SAME(q, 3*a)
  !$acc parallel loop copyin(p) copyout(q)
  do i = 1, n
    q(i) = 4*p(i)
  end do
  SAME(q, 4*a)
  fails_common_block = errors /= 0
end function

logical function fails_optionals()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  errors = 0; call random_number(a); call random_number(b); c = 0
  call s(c); SAME(c, 0*a+1)
  call s(c, a); SAME(c, a)
  call s(c, z=b, k=2); SAME(c, 2*b)
  fails_optionals = errors /= 0
contains
  subroutine s(x, y, z, k)
    real(8) :: x(:)
    real(8), optional :: y(:), z(n)
    integer, optional :: k
    integer :: i
    !$acc enter data copyin(y, z)
    !$acc update device(y, z(1:n))
    !$acc data copyout(x) present(y, z) copyin(k)
    !$acc parallel loop
    do i = 1, n
      x(i) = 1
      if (present(y)) x(i) = y(i)
      if (present(z)) x(i) = z(i)*k
    end do
    !$acc end data
    !$acc exit data delete(y, z)
  end subroutine
end function

logical function fails_constants()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  real(8), parameter :: w(3) = [1d0, 2d0, 3d0]
  errors = 0; call random_number(a); call random_number(b); c = 0
  !$acc parallel loop copy(w)
  do i = 1, n
    c(i) = w(mod(i,3)+1)
  end do
  CHECK(c(1) == 2)
  call s([1d0,2d0,3d0], 2)
  call s(w, 2)
  fails_constants = errors /= 0
contains
  subroutine s(x, k)
    real(8), intent(in) :: x(3)
    integer :: k
    !$acc kernels
    do i = 1, n
      c(i) = x(mod(i,3)+1)*k
    end do
    !$acc end kernels
    !$acc parallel loop copy(k)
    do i = 1, n
      c(i) = x(mod(i,3)+1)*k
    end do
    CHECK(c(1) == 4)
  end subroutine
end function

logical function fails_host_data()
  use base
  use iso_c_binding
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  real(8), target :: t(n)
  real(8), allocatable, target :: h(:)
  type(c_ptr) :: p, q
  integer(8) :: l
  errors = 0; call random_number(a); call random_number(b); c = 0
  t = a; h = b; p = c_loc(t)
  !$acc data copy(t, h)
  !$acc host_data use_device(t, h)
  q = c_loc(t); l = loc(h)
  call dbl(t); call dbl(h); call shaped(h); call shaped(t(1:n))
  !$acc end host_data
  CHECK(c_associated(p, q) .neqv. separate)
  CHECK((l == loc(h)) .neqv. separate)
  !$acc host_data use_device(t) if(n < 0)
  q = c_loc(t)
  !$acc end host_data
  CHECK(c_associated(p, q))
  !$acc end data
  !$acc host_data use_device(t) if_present
  q = c_loc(t)
  !$acc end host_data
  CHECK(c_associated(p, q))
  SAME(t, 4*a)
  SAME(h, 4*b)
  fails_host_data = errors /= 0
contains
  subroutine dbl(x)
    real(8) :: x(n)
    integer :: i
    !$acc parallel loop deviceptr(x)
    do i = 1, n
      x(i) = 2*x(i)
    end do
  end subroutine
  subroutine shaped(x)
    real(8) :: x(:)
    integer :: i
    !$acc data deviceptr(x)
    !$acc kernels
    do i = 1, n
      x(i) = 2*x(i)
    end do
    !$acc end kernels
    !$acc end data
  end subroutine
end function

logical function fails_async_forms()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  integer :: q
  integer(8) :: q8
  integer(2) :: q2
  errors = 0; call random_number(a); call random_number(b); c = 0
  q = 2; q8 = 3; q2 = 4
  !$acc enter data copyin(a) async
  !$acc enter data copyin(b) create(c) async(q) wait
  !$acc wait(q) async(q8)
  !$acc kernels async(q8) wait(1, q) default(present)
  c = a + b
  !$acc end kernels
  !$acc serial async(q2) wait(queues: q8) default(present)
  c = c * 2
  !$acc end serial
  !$acc parallel loop async(0) wait(devnum: 0: queues: q2, q) default(present)
  do i = 1, n
    c(i) = c(i) + 1
  end do
  !$acc wait async(7)
  !$acc update self(c) async(7) wait(0)
  !$acc wait(7) if(q > 0)
  SAME(c, 2*(a+b)+1)
  !$acc data present(c) wait(7) async(-1)
  !$acc parallel loop async(-2)
  do i = 1, n
    c(i) = 1
  end do
  !$acc end data
  !$acc exit data copyout(c) delete(a,b) wait(1,2) async(q+100000)
  !$acc wait(devnum: 0: q+100000)
  SAME(c, 0*a+1)
  fails_async_forms = errors /= 0
end function

logical function fails_dead_locals()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  errors = 0; call random_number(a); call random_number(b); c = 0
  call first(); call second()
  fails_dead_locals = errors /= 0
contains
  subroutine first()
    real(8) :: x(50)
    x = 1
    !$acc enter data copyin(x)
  end subroutine
  subroutine second()
    real(8) :: y(200)
    y = 2
    !$acc kernels copy(y)
    y = y + 1
    !$acc end kernels
    CHECK(all(y == 3))
  end subroutine
end function

logical function fails_dead_allocatables()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  errors = 0; call random_number(a); call random_number(b); c = 0
  call first(30); call second(); call first(20); call second()
  fails_dead_allocatables = errors /= 0
contains
  subroutine first(m)
    integer :: m
    real(8), allocatable :: x(:)
    real(8) :: au(m)
    allocate(x(200)); x = 1
    !$acc enter data copyin(x, au)
  end subroutine
  subroutine second()
    real(8), allocatable :: y(:)
    real(8) :: z(300)
    allocate(y(200)); y = 2; z = 1
    !$acc kernels copy(y, z)
    y(:) = y + z(1:200)
    !$acc end kernels
    CHECK(all(y == 3))
  end subroutine
end function

logical function fails_pointer_moved()
  use base
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  real(8), pointer :: p(:)
  real(8), target :: t(n), u(n)
  errors = 0; call random_number(a); call random_number(b); c = 0
  p => t; u = 0
  !$acc data copyout(p)
  !$acc parallel loop
  do i = 1, n
    p(i) = a(i)
  end do
  p => u
  !$acc end data
  SAME(t, a)
  fails_pointer_moved = errors /= 0
end function

module m_declare_module
  use base
  implicit none
  real(8) :: p(n), q(n), r(n), s = 2
  integer :: tab(3) = [1,2,3]
  !$acc declare create(p, q) copyin(s, tab) device_resident(r)
contains
  subroutine mul(x)
    !$acc routine vector
    real(8) :: x(n)
    integer :: i
    !$acc loop vector
    do i = 1, n
      x(i) = x(i) * s
    end do
  end subroutine
end module
logical function fails_declare_module()
  use base
  use m_declare_module
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  errors = 0; call random_number(a); call random_number(b); c = 0
  p = a
  !$acc update device(p)
  !$acc parallel loop
  do i = 1, n
    r(i) = p(i) * tab(2)
  end do
  !$acc parallel loop present(q, r)
  do i = 1, n
    q(i) = r(i)
  end do
  s = 3
  !$acc update device(s)
  !$acc parallel num_gangs(1)
  call mul(q)
  !$acc end parallel
  !$acc update self(q(1:n))
  SAME(q, 6*a)
  fails_declare_module = errors /= 0
end function

module m_declare_reallocated
  use base
  implicit none
  real(8), allocatable :: p(:)
  !$acc declare create(p)
contains
  subroutine grow(x)
    real(8), allocatable :: x(:)
    deallocate(x); allocate(x(3*n))
  end subroutine
  real(8) function total()
    !$acc routine seq
    total = sum(p)
  end function
end module
logical function fails_declare_reallocated()
  use base
  use m_declare_reallocated
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  real(8), allocatable :: t(:)
  errors = 0; call random_number(a); call random_number(b); c = 0
  t = a
  call move_alloc(t, p)
  !$acc update device(p)
  !$acc serial
  c(1) = total()
  !$acc end serial
  p = [a, b]
  !$acc update device(p)
  !$acc serial
  c(2) = total()
  !$acc end serial
  call grow(p)
  p(:) = 1
  !$acc update device(p)
  !$acc serial
  c(3) = total()
  !$acc end serial
  SAME(c(1:3), ([sum(a), sum(a)+sum(b), 3d0*n]))
  fails_declare_reallocated = errors /= 0
end function

module m_declare_return
  use base
  implicit none
contains
  subroutine s1(x, k)
    real(8) :: x(n)
    integer :: k, i
    !$acc declare copy(x)
    if (k == 0) return
    !$acc parallel loop
    do i = 1, n
      x(i) = x(i) + 1
    end do
    if (k == 1) return
    !$acc parallel loop
    do i = 1, n
      x(i) = x(i) + 1
    end do
  end subroutine
end module
logical function fails_declare_return()
  use base
  use m_declare_return
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  errors = 0; call random_number(a); call random_number(b); c = 0
  call s1(c, 0); call s1(c, 1); call s1(c, 2)
  SAME(c, 0*a+3)
  fails_declare_return = errors /= 0
end function

module m_declare_finalize
  use base
  implicit none
  real(8) :: s = 1, p(n)
  real(8), allocatable :: h(:)
  !$acc declare create(s, p, h)
end module
logical function fails_declare_finalize()
  use base
  use m_declare_finalize
  implicit none
  real(8) :: a(n), b(n), c(n)
  integer :: i, errors
  errors = 0; call random_number(a); call random_number(b); c = 0
  allocate(h(n))
  s = 2; p = a; h(:) = b
  !$acc update device(s, p, h)
  !$acc enter data copyin(h, p)
  !$acc data copy(p, h) copyin(s)
  !$acc parallel loop
  do i = 1, n
    p(i) = p(i)*s + h(i)
  end do
  !$acc end data
  !$acc exit data delete(h, p) finalize
  !$acc update self(p, h)
  SAME(p, 2*a+b)
  s = 0
  !$acc update device(s)
  !$acc parallel loop reduction(+:s)
  do i = 1, n
    s = s + h(i)
  end do
  !$acc update self(s)
  CHECK(abs(s - sum(b)) < 1d-8)
  !$acc parallel loop private(s)
  do i = 1, n
    s = a(i); c(i) = s
  end do
  SAME(c, a)
  deallocate(h)
  fails_declare_finalize = errors /= 0
end function

program data_directives
  use base
  use openacc
  implicit none
  logical :: failed
  logical, external :: fails_separate_memory
  logical, external :: fails_spellings
  logical, external :: fails_zero
  logical, external :: t_if_clauses
  logical, external :: fails_self_clause
  logical, external :: fails_columns
  logical, external :: fails_counts
  logical, external :: fails_derived_attach
  logical, external :: fails_derived_member_only
  logical, external :: fails_derived_implicit
  logical, external :: fails_components
  logical, external :: fails_common_block
  logical, external :: fails_optionals
  logical, external :: fails_constants
  logical, external :: fails_host_data
  logical, external :: fails_async_forms
  logical, external :: fails_dead_locals
  logical, external :: fails_dead_allocatables
  logical, external :: fails_pointer_moved
  logical, external :: fails_declare_module
  logical, external :: fails_declare_reallocated
  logical, external :: fails_declare_return
  logical, external :: fails_declare_finalize
  separate = acc_get_device_type() /= acc_device_host
  failed = .false.
  if (fails_separate_memory()) failed = .true.
  if (fails_spellings()) failed = .true.
  if (fails_zero()) failed = .true.
  if (t_if_clauses()) failed = .true.
  if (fails_self_clause()) failed = .true.
  if (fails_columns()) failed = .true.
  if (fails_counts()) failed = .true.
  if (fails_derived_attach()) failed = .true.
  if (fails_derived_member_only()) failed = .true.
  if (fails_derived_implicit()) failed = .true.
  if (fails_components()) failed = .true.
  if (fails_common_block()) failed = .true.
  if (fails_optionals()) failed = .true.
  if (fails_constants()) failed = .true.
  if (fails_host_data()) failed = .true.
  if (fails_async_forms()) failed = .true.
  if (fails_dead_locals()) failed = .true.
  if (fails_dead_allocatables()) failed = .true.
  if (fails_pointer_moved()) failed = .true.
  if (fails_declare_module()) failed = .true.
  if (fails_declare_reallocated()) failed = .true.
  if (fails_declare_return()) failed = .true.
  if (fails_declare_finalize()) failed = .true.
  if (failed) stop 1
end program
