! This file has no directive, so flang alone compiles it.
subroutine report(title, n, values)
  implicit none
  character(*), intent(in) :: title
  integer, intent(in) :: n
  double precision, intent(in) :: values(n)

  write (*, '(a, ":", /, (4f12.6))') trim(title), values
end subroutine
