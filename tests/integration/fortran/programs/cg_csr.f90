! Conjugate gradients on a sparse matrix held in a derived type.
module cg_sparse
  implicit none
  type csr
    integer :: rows
    integer, allocatable :: first(:), col(:)
    real(8), allocatable :: val(:)
  end type
contains
  subroutine laplacian(a, n)
    type(csr), intent(out) :: a
    integer, intent(in) :: n
    integer :: i, j, nnz
    a%rows = n
    allocate(a%first(n + 1), a%col(3*n), a%val(3*n))
    nnz = 0
    do i = 1, n
      a%first(i) = nnz + 1
      do j = max(i - 1, 1), min(i + 1, n)
        nnz = nnz + 1
        a%col(nnz) = j
        a%val(nnz) = merge(4d0, -1d0, i == j)
      end do
    end do
    a%first(n + 1) = nnz + 1
  end subroutine
  subroutine spmv(a, v, w)
    type(csr), intent(in) :: a
    real(8), intent(in) :: v(:)
    real(8), intent(out) :: w(:)
    real(8) :: s
    integer :: i, j
    !$acc parallel loop gang worker vector_length(32) present(a, v, w) private(s)
    do i = 1, a%rows
      s = 0
      !$acc loop vector reduction(+:s)
      do j = a%first(i), a%first(i + 1) - 1
        s = s + a%val(j)*v(a%col(j))
      end do
      w(i) = s
    end do
  end subroutine
  function dot(v, w) result(s)
    real(8), intent(in) :: v(:), w(:)
    real(8) :: s
    integer :: i
    s = 0
    !$acc parallel loop reduction(+:s) default(present)
    do i = 1, size(v)
      s = s + v(i)*w(i)
    end do
  end function
end module
subroutine cg_csr(n, x, y, k)
  use cg_sparse
  implicit none
  integer :: n, k(n), iter
  real(8) :: x(n), y(n), r(n), p(n), ap(n), rr, alpha, previous
  type(csr) :: a
  call laplacian(a, n)
  y = 0; r = x; p = x
  !$acc enter data copyin(a)
  !$acc enter data copyin(a%first, a%col, a%val)
  !$acc data copy(y) copyin(r, p) create(ap)
  rr = dot(r, r)
  do iter = 1, 3
    call spmv(a, p, ap)
    alpha = rr/dot(p, ap)
    !$acc kernels
    y = y + alpha*p
    r = r - alpha*ap
    !$acc end kernels
    previous = rr
    rr = dot(r, r)
    if (sqrt(rr) < 1d-12) exit
    !$acc kernels
    p(:) = r(:) + rr/previous*p(:)
    !$acc end kernels
  end do
  !$acc end data
  !$acc exit data delete(a%first, a%col, a%val)
  !$acc exit data delete(a)
end subroutine
