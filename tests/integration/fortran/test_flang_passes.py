"""flang's own OpenACC passes, on flang's output."""

import re
import subprocess

import numpy as np
import pytest

from support.opt import get_opt_error, run_opt
from support.run import run_program
from support.tools import find_llvm_tool, lower_fortran

DECLARED = """
module tables
  real(8), allocatable :: weights(:)
  !$acc declare create(weights)
contains
  real(8) function weight(i)
    !$acc routine seq
    integer, value :: i
    weight = weights(i)
  end
end
subroutine weigh(n, x)
  use tables
  integer :: n, i, round
  real(8) :: x(n)
  real(8), allocatable :: work(:)
  !$acc declare create(work)
  do round = 1, 2
    allocate(weights(n * round), work(0:n))
    do i = 1, n * round
      weights(i) = round
    end do
    !$acc update device(weights)
    !$acc parallel loop present(work)
    do i = 1, n
      work(i) = i * weight(i * round)
    end do
    !$acc update self(work)
    x = x + work(1:n)
    deallocate(weights, work)
  end do
end
"""

SCALARS = """
subroutine shift(n, x, step, wanted, extra)
  integer :: n, i
  real(8) :: x(n), step
  logical :: wanted
  real(8), optional :: extra
  !$acc parallel loop firstprivate(step)
  do i = 1, n
    if (wanted) x(i) = x(i) + step
    if (present(extra)) x(i) = x(i) + extra
  end do
end
subroutine twice(n, x)
  interface
    subroutine shift(n, x, step, wanted, extra)
      real(8) :: x(n), step
      logical :: wanted
      real(8), optional :: extra
    end
  end interface
  real(8) :: x(n)
  call shift(n, x, 1d0, .true.)
  call shift(n, x, 10d0, .false., 100d0)
end
"""

BOXES = """
subroutine boxes(a, b, c)
  real :: a(:), b(:), c(:)
  !$acc parallel loop private(a) firstprivate(b) reduction(+:c)
  do i = 1, 4
    a(1) = b(i)
    c(2) = c(2) + a(1)
  end do
end
"""

LIBRARY = """
subroutine strided(x)
  real(8) :: x(6)
  real(8), allocatable :: own(:)
  allocate(own(3:5))
  own = 1
  !$acc data copy(x, own)
  call pass_on(x(2:6:2), own)
  !$acc end data
  x(1) = sum(own)
contains
  subroutine pass_on(view, own)
    real(8) :: view(:)
    real(8), allocatable :: own(:)
    !$acc host_data use_device(view, own)
    call fill(view, 0)
    call fill(own, lbound(own, 1))
    !$acc end host_data
  end
  subroutine fill(y, start)
    real(8) :: y(:)
    integer :: start, i
    !$acc parallel loop deviceptr(y)
    do i = 1, 3
      y(i) = start + i
    end do
  end
end
"""


@pytest.mark.parametrize("form", ["-emit-hlfir", "-emit-fir"])
def test_a_declared_allocatable_follows_each_allocation(form):
    outcome = run_program(lower_fortran(DECLARED, form), "_QPweigh", [4, np.zeros(4)])
    assert outcome.args[1].tolist() == [3, 6, 9, 12]


def test_scalars_are_passed_by_value_unless_optional():
    source = lower_fortran(SCALARS)
    assert re.findall(r'acc.firstprivate_map .*name = "(\w+)"', run_opt(source, "--acc-to-gpu")) == ["extra"]
    assert run_program(source, "_QPtwice", [3, np.arange(3.0)]).args[1].tolist() == [101, 102, 103]


def test_memref_scalar_is_passed_by_value():
    source = """func.func @fill(%value: memref<f32>, %x: memref<1xf32>) {
      acc.serial {
        %zero = arith.constant 0 : index
        %number = memref.load %value[] : memref<f32>
        memref.store %number, %x[%zero] : memref<1xf32>
        acc.yield
      }
      return
    }"""
    assert re.search(r"gpu.launch_func .* : f32", run_opt(source, "--acc-to-gpu"))
    assert run_program(source, "fill", [2.5, [0.0]]).args[1].tolist() == [2.5]


def test_recipe_bufferization_is_that_of_fir_opt():
    def run_fir_opt_checked(text, *flags):
        return subprocess.run(
            [find_llvm_tool("fir-opt"), *flags], input=text, capture_output=True, text=True, check=True
        )

    source, flag = lower_fortran(BOXES), "--fir-acc-recipe-bufferization"
    # Later versions of flang name the pointer variable of a private box, as accforge does.
    actual = re.sub(r" \{acc.var_name = [^}]*\}", "", run_opt(source, flag))
    assert "recipe @privatization_box_Uxf32 : !fir.ref<!fir.box<" in actual
    assert run_fir_opt_checked(actual).stdout == run_fir_opt_checked(source, flag).stdout


def test_use_device_keeps_strides_and_lower_bounds():
    pipeline = "acc-use-device-canonicalizer,acc-to-gpu"
    outcome = run_program(lower_fortran(LIBRARY), "_QPstrided", [np.zeros(6)], pipeline=pipeline)
    assert outcome.args[0].tolist() == [15, 1, 0, 2, 0, 3]


def test_a_copy_in_without_a_temporary_is_a_located_error():
    source = """func.func @f(%view: !fir.box<!fir.array<?xf32>>, %number: i32) {
      %0:2 = hlfir.copy_in %view to %number : (!fir.box<!fir.array<?xf32>>, i32) -> (!fir.box<!fir.array<?xf32>>, i1)
      return
    }"""
    assert "<stdin>:2:14: error: 'hlfir.copy_in' op temporary must be a reference" in get_opt_error(source)
