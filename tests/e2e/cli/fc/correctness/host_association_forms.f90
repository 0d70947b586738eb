! Tests less common host variables and internal procedures in kernels, with debug information.
! flags: -g
program host_association_forms
  implicit none
  type grid_type
    integer, allocatable :: cells(:)
  end type
  type(grid_type) :: grid
  integer :: values(40), declared(40), shift, i
  common /shared_block/ shift
  !$acc declare create(declared)
  interface
    integer function run_kernels(a, n, bias)
      integer :: n, a(*)
      integer, optional :: bias
    end function
  end interface

  values = 1
  if (run_kernels(values, 40, 2) /= 42) error stop 'the result variable of the host'
  if (any(values /= [(41 * i + 3, i = 1, 40)])) error stop 'assumed-size and private arrays'

  grid%cells = [(i, i = 1, 40)]
  shift = 5
  !$acc parallel loop copyin(grid, grid%cells)
  do i = 1, 40
    call store_cell()
  end do
  !$acc kernels
  values = add_shift(declared)
  !$acc end kernels
  if (any(values /= [(i + 10, i = 1, 40)])) error stop 'component, common block and declared array'
  print '(a)', 'PASS'
contains
  subroutine store_cell()
    declared(i) = add_shift(grid%cells(i))
  end subroutine
  elemental integer function add_shift(x)
    integer, intent(in) :: x
    add_shift = x + shift
  end function
end program

integer function run_kernels(a, n, bias) result(status)
  implicit none
  integer :: n, a(*), automatic(n), i, j
  integer, optional :: bias
  integer, allocatable :: scratch(:)
  allocate(scratch(0:1))
  !$acc parallel loop copy(a(1:n)) private(automatic, scratch)
  do i = 1, n
    automatic = i
    scratch(0) = i
    call accumulate()
  end do
  !$acc serial
  call set_status()
  !$acc end serial
contains
  subroutine accumulate()
    if (i > n) error stop 'i > n'
    do j = 1, n
      a(i) = a(i) + automatic(j)
    end do
    a(i) = a(i) + sum(make_pair())
  end subroutine
  function make_pair() result(pair)
    integer :: pair(2)
    pair = [scratch(0), 0]
    if (present(bias)) pair(2) = bias
  end function
  subroutine set_status()
    status = n + bias
  end subroutine
end function
