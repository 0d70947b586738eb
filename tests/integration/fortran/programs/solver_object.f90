! A solver as an object, with type-bound procedures and `associate`.
module wave_solver
  implicit none
  private
  type, public :: wave
    integer :: n = 0
    real(8) :: courant = 0.5d0
    character(16) :: label = 'string'
    real(8), allocatable :: u(:), v(:)
  contains
    procedure :: start, advance, finish
  end type
contains
  subroutine start(self, shape)
    class(wave), intent(inout) :: self
    real(8), intent(in) :: shape(:)
    self%n = size(shape)
    self%u = shape
    allocate(self%v(self%n), source=0d0)
    !$acc enter data copyin(self)
    !$acc enter data copyin(self%u, self%v)
  end subroutine
  subroutine advance(self)
    class(wave), intent(inout) :: self
    integer :: i
    !$acc parallel loop present(self)
    do i = 2, self%n - 1
      self%v(i) = self%v(i) + self%courant**2*(self%u(i - 1) - 2*self%u(i) + self%u(i + 1))
    end do
    associate (u => self%u, v => self%v)
      !$acc parallel loop present(u, v)
      do i = 1, size(u)
        u(i) = u(i) + v(i)
      end do
    end associate
  end subroutine
  subroutine finish(self)
    class(wave), intent(inout) :: self
    !$acc exit data copyout(self%u) delete(self%v)
    !$acc exit data delete(self)
  end subroutine
end module
subroutine solver_object(n, x, y, k)
  use wave_solver
  implicit none
  integer :: n, k(n)
  real(8) :: x(n), y(n)
  type(wave) :: string, saved
  call string%start(x)
  saved = string
  call string%advance()
  call string%advance()
  call string%finish()
  y = string%u - saved%u
end subroutine
