! Clustering, with `minloc`, atomics on reals and a logical reduction.
subroutine kmeans(n, x, y, k)
  implicit none
  integer, parameter :: clusters = 4
  integer :: n, k(n), members(clusters), i, c, d, best, sweep
  real(8) :: x(3, n/3), y(n), centre(3, clusters), total(3, clusters), distance(clusters)
  logical :: changed
  centre = x(:, :clusters)
  do sweep = 1, 3
    changed = .false.; total = 0; members = 0
    !$acc parallel loop private(distance) reduction(.or.:changed)
    do i = 1, n/3
      do c = 1, clusters
        distance(c) = norm2(x(:, i) - centre(:, c))
      end do
      best = minloc(distance, 1)
      changed = changed .or. best /= k(i)
      k(i) = best
      do d = 1, 3
        !$acc atomic update
        total(d, best) = total(d, best) + x(d, i)
      end do
      !$acc atomic update
      members(best) = members(best) + 1
    end do
    if (.not. changed) exit
    centre = total/spread(max(members, 1), 1, 3)
  end do
  y(:12) = pack(centre, .true.)
  y(13:12 + count(k == 2)) = pack(x(1, :), k(:n/3) == 2, spread(0d0, 1, count(k == 2)))
end subroutine
