! One statement as an update and in both orders of a capture. NEW(x, e) is the value that it gives x.
logical function NAME(first, operands)
  TYPE_, intent(in) :: first(n), operands(n)
  TYPE_ :: cell(n), before(n), after(n), once(n), twice(n), thrice(n)
  integer :: i
  cell = first
  !$acc parallel loop
  do i = 1, n
    !$acc atomic update
    cell(i) = NEW(cell(i), operands(i))
    !$acc atomic capture
    before(i) = cell(i)
    cell(i) = NEW(cell(i), operands(i))
    !$acc end atomic
    !$acc atomic capture
    cell(i) = NEW(cell(i), operands(i))
    after(i) = cell(i)
    !$acc end atomic
  end do
  once = NEW(first, operands)
  twice = NEW(once, operands)
  thrice = NEW(twice, operands)
  NAME = all(same(before, once)) .and. all(same(after, thrice)) .and. all(same(cell, thrice))
end function
#undef NAME
#undef NEW
