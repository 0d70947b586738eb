! What host code carries along: I/O, characters, polymorphism, WHERE, FORALL and unstructured control flow.
module shapes
  implicit none
  type :: node
    integer :: key = 3
    real :: weights(-1:2) = 1.5
    type(node), pointer :: next => null()
    real(8), allocatable :: values(:)
  contains
    procedure :: weight
  end type
  type, extends(node) :: leaf
    character(5) :: tag = 'a"b'
  end type
  real :: table(4) = [1., 2., 3., 4.]
  logical :: flags(300) = .true.
  complex(8) :: roots(2) = [(1d0, 2d0), (3d0, 4d0)]
  integer, target :: counter
  character(2, kind=4) :: wide = 4_'xy'
contains
  real function weight(self)
    class(node) :: self
    weight = sum(self%weights)
  end function
  function doubled(x) result(y)
    real :: x(:), y(size(x))
    y = 2*x
  end function
  subroutine describe(item, name, anything, ranked, maybe, callback)
    class(node) :: item
    character(*) :: name
    class(*) :: anything
    real :: ranked(..)
    integer, optional :: maybe
    external :: callback
    character(:), allocatable :: text
    text = trim(name) // 'x'
    if (name(1:2) < text) print *, index(text, 'x'), item%weight(), max(name, text)
    select type (anything)
    type is (integer)
      print *, anything
    class is (leaf)
      print *, anything%node%key
    end select
    select rank (ranked)
    rank (1)
      ranked = 0
    rank (*)
      ranked(1) = 1
    end select
    if (present(maybe)) call callback(maybe)
  end subroutine
end module

subroutine statements(n, a, b, z, order)
  use shapes
  implicit none
  integer :: n, i, j, order(n), first, second
  real :: a(n, n), b(:), t, u(2), v
  complex :: z
  common /pair/ first, second
  equivalence (u(2), v)
  where (a > 0)
    a = 1
  elsewhere (a < -1)
    a = 2
  elsewhere
    a = 3
  end where
  forall (i = 1:n:2, b(i) > 0) a(i, i) = b(i)
  b(order) = doubled(b)
  a = matmul(transpose(a), cshift(a, 1)) + reshape(b, [n, n]) + eoshift(a, 1)
  do concurrent(i = 1:n, j = 1:n) local(t) local_init(v) reduce(+:first)
    t = a(i, j) + v
    first = first + int(t)
  end do
  select case (n)
  case (:0)
    z%im = -z%re
  case (1, 3:5)
    z = -z*z/(z + 1) - z
  case (9:)
    if (z == (1, 0)) stop 1
  end select
  go to (10, 20) n
10 read (*, *, iostat=j) (b(i), i = 1, n)
20 call outside(b, maxloc(a), minval(a, dim=1, mask=a > 0), any(a > 0), [(i, i = 1, n)])
  do while (second > 0)
    second = second - count(a > (v + 1))
  end do
  call inner
contains
  subroutine inner
    b(1) = dot_product(b, b) + n
  end subroutine
end subroutine
