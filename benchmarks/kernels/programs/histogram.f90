subroutine histogram(repeats, keys, counts)
  implicit none
  integer, intent(in) :: repeats, keys(:)
  integer, intent(inout) :: counts(:)
  integer :: i, round
  !$acc data copyin(keys) copy(counts)
  do round = 1, repeats
    !$acc parallel loop
    do i = 1, size(keys)
      !$acc atomic update
      counts(keys(i)) = counts(keys(i)) + 1
    end do
  end do
  !$acc end data
end subroutine
