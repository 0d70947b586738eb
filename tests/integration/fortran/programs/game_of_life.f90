! Bytes and logicals, with tiles, `cshift`, `eoshift` and `where`.
subroutine game_of_life(n, x, y, k)
  implicit none
  integer :: n, k(16, n/16), i, j, generation, alive
  real(8) :: x(16, n/16), y(n)
  integer(1) :: board(0:17, 0:n/16 + 1), around(16, n/16)
  board = 0
  where (x > 1) board(1:16, 1:n/16) = 1
  !$acc data copy(board) create(around)
  do generation = 1, 2
    !$acc parallel loop tile(8, 4)
    do j = 1, n/16
      do i = 1, 16
        around(i, j) = sum(board(i-1:i+1, j-1:j+1)) - board(i, j)
      end do
    end do
    !$acc kernels
    where (around == 3)
      board(1:16, 1:n/16) = 1
    elsewhere (around /= 2)
      board(1:16, 1:n/16) = 0
    end where
    alive = count(board == 1)
    !$acc end kernels
  end do
  !$acc end data
  k = board(1:16, 1:n/16)
  k = k + 2*cshift(k, 1, 2) + 4*eoshift(k, -1, dim=1) + alive
end subroutine
