! Each subroutine has one kernel. The test lists what may be promised of its arrays.
module shared_state
  implicit none
  real(8), allocatable :: u(:), w(:)
  real(8), pointer :: p(:), q(:)
  type fields
    real(8), pointer :: from(:), to(:)
    real(8) :: own(8)
  end type
contains
  subroutine bump(i)
    !$acc routine seq
    integer :: i
    real(8) :: first(8), second(8)
    common /both/ first, second
    !$acc declare create(/both/)
    second(i) = 1
  end subroutine

  subroutine set(x)
    !$acc routine seq
    real(8) :: x
    x = 1
  end subroutine
end module

subroutine dummies(a, b)
  real(8) :: a(8), b(:)
  !$acc parallel loop
  do i = 1, 8
    b(i) = a(i)
  end do
end subroutine

subroutine targets(a, b)
  real(8), target :: a(:), b(:)
  !$acc serial loop
  do i = 1, 7
    b(i + 1) = a(i)
  end do
end subroutine

subroutine pointers(a)
  use shared_state
  real(8), target :: a(8)
  !$acc serial loop
  do i = 1, 7
    p(i + 1) = q(i) + a(i)
  end do
end subroutine

subroutine allocatables()
  use shared_state
  !$acc parallel loop
  do i = 1, 8
    u(i) = w(i)
  end do
end subroutine

subroutine components(s, a)
  use shared_state
  type(fields) :: s
  real(8), target :: a(8)
  !$acc serial loop
  do i = 1, 7
    s%to(i + 1) = s%from(i) + a(i)
  end do
end subroutine

subroutine pointing_inside(s)
  use shared_state
  type(fields), target :: s
  !$acc serial loop
  do i = 1, 7
    s%to(i + 1) = s%own(i)
  end do
end subroutine

subroutine equivalenced()
  real(8) :: a(8), b(8)
  equivalence (a(2), b(1))
  !$acc serial loop
  do i = 1, 8
    b(i) = a(i)
  end do
end subroutine

subroutine associated_name(a)
  real(8) :: a(8)
  associate (b => a(2:))
    !$acc serial loop
    do i = 1, 7
      b(i) = a(i)
    end do
  end associate
end subroutine

subroutine common_in_routine(a)
  use shared_state
  real(8) :: a(8), whole(16)
  common /both/ whole
  !$acc serial loop
  do i = 1, 8
    call bump(i)
    a(i) = whole(8 + i)
  end do
end subroutine

subroutine written_by_routine(a, b)
  use shared_state
  real(8) :: a(8), b(8)
  !$acc parallel loop
  do i = 1, 8
    if (a(i) > 0) call set(b(i))
  end do
end subroutine

subroutine across_barrier(a, b)
  real(8) :: a(64), b(64)
  !$acc parallel num_gangs(1)
  !$acc loop vector
  do i = 1, 64
    b(i) = a(i)
  end do
  !$acc loop vector
  do i = 1, 32
    b(i) = b(65 - i)
  end do
  !$acc end parallel
end subroutine

subroutine atomic_counts(a, b)
  integer :: a(8), b(8)
  !$acc parallel loop
  do i = 1, 8
    !$acc atomic
    b(a(i)) = b(a(i)) + 1
  end do
end subroutine

subroutine repointed(a, b)
  use shared_state
  real(8), target :: a(8), b(8)
  !$acc serial
  p(1) = 1
  p => b
  p(1) = a(1)
  !$acc end serial
end subroutine

subroutine optional_allocatable(a, b)
  real(8), allocatable, optional :: a(:)
  real(8) :: b(8)
  !$acc parallel loop
  do i = 1, 8
    if (present(a)) b(i) = a(i)
  end do
end subroutine

subroutine not_created(b, wanted)
  use shared_state
  real(8) :: b(8)
  logical :: wanted
  !$acc parallel loop no_create(u)
  do i = 1, 8
    if (wanted) b(i) = u(i)
  end do
end subroutine
