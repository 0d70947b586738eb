module linked_variables
  implicit none
  integer, allocatable :: table(:), scalar
  integer, pointer :: view(:, :) => null()
  !$acc declare link(table, scalar, view)
end module
