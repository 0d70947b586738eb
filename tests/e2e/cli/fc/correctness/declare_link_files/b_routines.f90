module linked_routines
  use linked_variables
  implicit none
contains
  subroutine add_offset(index)
    !$acc routine seq
    integer, value :: index
    table(index) = table(index) + lbound(table, 1)
    if (allocated(scalar)) table(index) = table(index) + scalar
  end subroutine

  integer function sum_view()
    !$acc routine seq
    sum_view = -1
    if (associated(view)) sum_view = sum(view)
  end function
end module
