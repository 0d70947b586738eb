"""The Fortran module that initializes arguments, and compares their values after two runs of a case."""

_MODULE = """\
module harness
  implicit none
  integer(8), allocatable :: expected(:)
  integer :: position = 0, current_case = 0, failure_count = 0
  logical :: is_reference = .true.
contains
  subroutine start_run(case_index, uses_openacc)
    integer, intent(in) :: case_index
    logical, intent(in) :: uses_openacc
    current_case = case_index; is_reference = .not. uses_openacc; position = 0
    if (is_reference) expected = [integer(8) ::]
  end subroutine

  subroutine record(values, name)
    integer(8), intent(in) :: values(:)
    character(*), intent(in) :: name
    integer :: k
    if (is_reference) expected = [expected, values]
    k = findloc(values == expected(position + 1:position + size(values)), .false., 1)
    if (k > 0) then
      print '(*(g0))', 'case ', current_case, ': element ', k, ' of ', name, ' is ', values(k), ', expected ', &
        expected(position + k)
      failure_count = failure_count + 1
    end if
    position = position + size(values)
  end subroutine

  integer function get_initial_value(k, seed)
    integer, intent(in) :: k, seed
    get_initial_value = modulo(modulo(k, 1009)**2 + 7 * k + seed, 61) - 30
  end function
{procedures}end module
"""

_PROCEDURES = """
  subroutine fill_{type.suffix}(values, value_count, seed)
    integer, intent(in) :: value_count, seed
    {type}, intent(out) :: values(value_count)
    integer :: k
    do k = 1, value_count
      values(k) = {initial}
    end do
  end subroutine

  subroutine record_{type.suffix}(values, value_count, name)
    integer, intent(in) :: value_count
    {type}, intent(in) :: values(value_count)
    character(*), intent(in) :: name
    call record({recorded}, name)
  end subroutine
"""

# By category: an element's initial value, and the values as integers. The scaling of reals shows a fraction.
_CONVERSIONS = {
    "integer": ("get_initial_value(k, seed)", "int(values, 8)"),
    "real": ("get_initial_value(k, seed)", "int(values * 1024, 8)"),
    "complex": (
        "cmplx(get_initial_value(k, seed), get_initial_value(k, seed + 5))",
        "int([real(values), aimag(values)] * 1024, 8)",
    ),
    "logical": ("get_initial_value(k, seed) > 0", "merge(1_8, 0_8, values)"),
}


def format_harness(types):
    procedures = ""
    for type_ in sorted(types, key=str):
        initial, recorded = _CONVERSIONS[type_.category]
        procedures += _PROCEDURES.format(type=type_, initial=initial, recorded=recorded)
    return _MODULE.format(procedures=procedures)
