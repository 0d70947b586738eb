! `check` names a check that fails, and `finish` turns the count of those into the exit status.
module checks
  implicit none
  integer, private :: failures = 0
contains
  subroutine check(name, passed)
    character(*), intent(in) :: name
    logical, intent(in) :: passed
    if (passed) return
    print '(2a)', 'failed: ', name
    failures = failures + 1
  end subroutine

  subroutine finish()
    if (failures > 0) stop 1
  end subroutine
end module
