"""One main program that calls many Fortran samples, because each build has a fixed cost.

It reads the sample name from stdin.
"""

from support.fortran import SCIENCE_PROGRAMS, read_program
from support.tools import ROOT

MAIN = """
program main
  {uses}
  implicit none
  integer, parameter :: n = 240
  character(40) :: which
  integer :: i, k(n), kept(n), total
  real(8) :: x(n), y(n), z(n), change
  real :: plate(12, 12), gain, heat(64)
  common /plate_data/ gain, heat
  read *, which
  x = [(mod(i * 7919, 1009) / 128d0 - 3.9d0, i = 1, n)]
  y = [(mod(i * i * 31, 997) / 128d0 - 3.8d0, i = 1, n)]
  k = [(i - 12, i = 1, n)]
  z = 0; kept = 0; total = 0; change = 0; plate = 0; gain = 2; heat = 1
  select case (which)
  {cases}
  case default; error stop 'no such sample'
  end select
  print '(es18.9e3)', x, y, z, change, plate, heat
  print '(i0)', k, total
end program
"""
EXAMPLES = {
    "jacobi": "plate(1, :) = 100; call jacobi(12, plate, 0.5, 50, total)",
    "common_block": "call common_block()",
    "parent_and_part": "call parent_and_part()",
}
PROJECT_CALLS = {name: f"call {name}(n, x, y, k)" for name in SCIENCE_PROGRAMS} | EXAMPLES


def join_samples(sources, calls, uses=""):
    cases = "\n".join(f"case ('{name}'); {call}" for name, call in calls.items())
    return "".join(sources) + MAIN.format(uses=uses, cases=cases)


def join_project_samples():
    return join_samples([*map(read_program, SCIENCE_PROGRAMS), *map(_read_example, EXAMPLES)], PROJECT_CALLS)


def _read_example(name):
    """Two examples have the same procedure, and one a common block that the main program looks into."""
    return (ROOT / "examples" / f"{name}.f90").read_text().replace("heat_up", name).replace("/plate/", "/plate_data/")
