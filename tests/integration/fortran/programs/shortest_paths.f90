! Breadth-first search with a flag that the host reads, and a prefix sum.
subroutine shortest_paths(n, x, y, k)
  implicit none
  integer :: n, k(n), edges(2, n), v, e, depth, stride
  real(8) :: x(n), y(n)
  logical :: grew
  edges(1, :) = [(mod(3*v, n) + 1, v = 1, n)]
  edges(2, :) = [(mod(v*v + 1, n) + 1, v = 1, n)]
  k = -1; k(1) = 0; depth = 0
  !$acc enter data copyin(edges, k) create(grew)
  search: do
    grew = .false.
    !$acc update device(grew)
    !$acc parallel loop present(grew, k, edges)
    do v = 1, n
      if (k(v) /= depth) cycle
      do e = 1, 2
        if (k(edges(e, v)) < 0) then
          k(edges(e, v)) = depth + 1
          !$acc atomic write
          grew = .true.
        end if
      end do
    end do
    !$acc update self(grew)
    depth = depth + 1
    if (.not. grew .or. depth > 5) exit search
  end do search
  !$acc exit data copyout(k) delete(edges, grew)
  stride = 1
1 continue
  !$acc kernels
  x(stride + 1:) = x(stride + 1:) + x(:n - stride)
  !$acc end kernels
  stride = 4*stride
  if (stride < n) goto 1
end subroutine
