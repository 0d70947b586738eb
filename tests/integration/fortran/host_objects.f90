! More that host code carries along: procedure pointers, finalizers, defined assignment, namelists and directives.
module objects
  use iso_c_binding
  implicit none
  type, abstract :: solver
    procedure(hook), pointer, nopass :: callback => null()
  contains
    procedure(stepper), deferred :: step
  end type
  type :: buffer
    real, allocatable :: values(:)
  contains
    final :: close_buffer
  end type
  type :: sized(k)
    integer, kind :: k = 4
    real(k) :: x(3) = 1
  end type
  type, bind(c) :: pair
    integer(c_int) :: a
    real(c_double) :: b
  end type
  abstract interface
    subroutine hook()
    end subroutine
    subroutine stepper(self)
      import
      class(solver) :: self
    end subroutine
  end interface
  interface assignment(=)
    module procedure fill
  end interface
  character(3) :: names(2) = ['ab ', 'c' // achar(200) // 'e']
  type(pair) :: pairs(100) = pair(1, 2)
  real(10) :: extended = 1.5_10
contains
  subroutine close_buffer(self)
    type(buffer) :: self
  end subroutine
  elemental subroutine fill(to, from)
    type(pair), intent(out) :: to
    integer, intent(in) :: from
    to%a = from
  end subroutine
  function label(n) result(text)
    integer :: n
    character(n) :: text
    text = repeat('x', n)
  end function
  subroutine drive(method, n, ranked, address, maybe)
    class(solver) :: method
    class(solver), allocatable :: copy
    integer :: n, i, code
    real :: ranked(..), local(n)
    real, pointer :: view(:)
    real, optional :: maybe(:)
    real, volatile :: flag
    type(c_ptr) :: address
    type(buffer) :: first, second
    type(sized(8)) :: wide
    character(len=4, kind=4) :: text
    namelist /inputs/ n, flag
    call method%step()
    if (associated(method%callback)) call method%callback()
    allocate (copy, source=method)
    call c_f_pointer(address, view, [n])
    second = first
    pairs = [(i, i = 1, 100)]
    text = label(n)
    read (*, nml=inputs, iostat=code, end=9)
    !dir$ unroll 4
    do i = 1, n
      !dir$ noinline
      local(i) = len(label(i)) + flag + size(ranked) + wide%x(1)
    end do
    where (local > sum(doubled(local))) local = doubled(local)
    call outside(maybe, transfer(n, flag), is_contiguous(view), ranked_size(ranked))
9   return
  contains
    function doubled(x)
      real :: x(:), doubled(size(x))
      doubled = 2*x
    end function
    integer function ranked_size(x)
      real :: x(..)
      ranked_size = size(x)
    end function
  end subroutine
end module

program main
  use objects, only: label, renamed => names
  print *, label(2), renamed
end program
