! Assembly through a connectivity table, with vector subscripts and small matrices.
subroutine finite_elements(n, x, y, k)
  implicit none
  integer :: n, k(n), nodes(3, n - 2), e, a
  real(8) :: x(n), y(n), local(3), stiffness(3, 3), b(2, 3)
  do concurrent (e = 1:n - 2)
    nodes(:, e) = [e, e + 2, modulo(7*e, n) + 1]
  end do
  !$acc parallel loop private(local, stiffness, b) copyin(nodes, x) copy(y)
  do e = 1, n - 2
    b = reshape([-1d0, -1d0, x(e), 0d0, 0d0, 1d0], [2, 3])
    stiffness = matmul(transpose(b), b)/2
    forall (a = 1:3) stiffness(a, a) = stiffness(a, a) + 1
    local = matmul(stiffness, x(nodes(:, e)))
    do a = 1, 3
      !$acc atomic
      y(nodes(a, e)) = y(nodes(a, e)) + local(a)
    end do
  end do
end subroutine
