"""Several sections of one array, and the variables that routines use, in the run of a job."""

import numpy as np
import pytest

from support.run import run_program
from support.tools import lower_fortran

MATRIX = "memref<4x4xi32>"
COPYOUT = "{dataClause = #acc<data_clause acc_copyout>}"


@pytest.mark.parametrize("axis", [0, 1])
def test_kernel_uses_two_sections_of_a_memref(axis):
    def format_bounds(line):
        return f"bounds(%all, {line})" if axis == 0 else f"bounds({line}, %all)"

    def format_subscripts(line):
        return f"[{line}, %i]" if axis == 0 else f"[%i, {line}]"

    source = f"""func.func @f(%a: {MATRIX}) {{
      %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index  %c4 = arith.constant 4 : index
      %all = acc.bounds lowerbound(%c0 : index) extent(%c4 : index)
      %first = acc.bounds lowerbound(%c0 : index) extent(%c1 : index)
      %last = acc.bounds lowerbound(%c3 : index) extent(%c1 : index)
      %in = acc.copyin varPtr(%a : {MATRIX}) {format_bounds("%last")} -> {MATRIX}
      %out = acc.create varPtr(%a : {MATRIX}) {format_bounds("%first")} -> {MATRIX} {COPYOUT}
      acc.parallel dataOperands(%in, %out : {MATRIX}, {MATRIX}) {{
        acc.loop gang vector control(%i : index) = (%c0 : index) to (%c4 : index) step (%c1 : index) {{
          %x = memref.load %a{format_subscripts("%c3")} : {MATRIX}
          memref.store %x, %a{format_subscripts("%c0")} : {MATRIX}
          memref.store %x, %out{format_subscripts("%c0")} : {MATRIX}
          acc.yield
        }} attributes {{independent = [#acc.device_type<none>]}}
        acc.yield
      }}
      acc.delete accPtr(%in : {MATRIX}) {format_bounds("%last")} {{dataClause = #acc<data_clause acc_copyin>}}
      acc.copyout accPtr(%out : {MATRIX}) {format_bounds("%first")} to varPtr(%a : {MATRIX})
      return
    }}"""
    matrix = np.arange(16, dtype=np.int32).reshape(4, 4)
    expected = matrix.take([3, 1, 2, 3], axis)
    assert run_program(source, "f", [matrix], seed=1).args[0].tolist() == expected.tolist()


FORTRAN = """
module storage
  integer, allocatable :: table(:)
  !$acc declare link(table)
contains
  integer function look_up(index)
    !$acc routine seq
    integer, value :: index
    look_up = table(index)
  end function
end module

subroutine f(a)
  use storage
  integer :: a(9), i, scale
  scale = 10
  allocate(table(3))
  table = 100
  !$acc enter data copyin(a(1:3), table) async(1)
  !$acc enter data copyin(a(4:6)) async(2)
  !$acc parallel loop present(a(1:3), a(4:6)) copyout(a(7:9)) async(3) wait(1, 2)
  do i = 1, 3
    call combine()
  end do
  !$acc wait
contains
  subroutine combine()
    a(6 + i) = look_up(i) + scale * a(i) + a(3 + i)
  end subroutine
end subroutine
"""


def test_internal_procedure_uses_sections_and_a_linked_allocatable():
    result = run_program(lower_fortran(FORTRAN), "_QPf", [[1, 2, 3, 4, 5, 6, 0, 0, 0]], seed=1)
    assert result.args[0].tolist() == [1, 2, 3, 4, 5, 6, 114, 125, 136]
