"""flang's output through `acc-to-gpu`: what compiles, what needs a temporary, and what is refused."""

import pytest

from accforge.codegen.cuda import emit_program
from accforge.device.compilers.selection import create_compiler
from accforge.ir.diagnostics import CompileError
from accforge.ir.reader import read_module
from support.fortran import LOCATIONS, read_program
from support.opt import run_opt, try_opt
from support.tools import get_shared_path, lower_fortran

STATEMENT_LINE = 13
REGION = """
subroutine region(n, j, a, b, c, p, q, text, boxes)
  type :: holder
    real, allocatable :: values(:)
  end type
  integer :: n, j
  real :: a(n, n), b(:)
  real, allocatable :: c(:)
  real, pointer :: p(:), q(:)
  character(8) :: text
  type(holder) :: boxes(2)
  !$acc serial
  {}
  !$acc end serial
end subroutine
"""


def to_gpu(source, *flags):
    return run_opt(lower_fortran(source, *flags), "--pass-pipeline=acc-to-gpu")


def test_matmul_becomes_a_cubin_with_fortran_lines():
    text = lower_fortran(get_shared_path("programs", "f_matmul.f90").read_text(), *LOCATIONS)
    module = emit_program(read_module(run_opt(text, "--pass-pipeline=acc-to-gpu", "--mlir-print-debuginfo")))
    assert create_compiler("nvrtc").compile(module.source, "sm_90").cubin.startswith(b"\x7fELF")
    assert 'input.f90"' in module.source
    box = module.kernels[0].parameters[-1]
    assert (box.size, box.fields[0].name, box.fields[-1].name, box.fields[-1].offset) == (
        72,
        "base_addr",
        "dim[1].sm",
        64,
    )


@pytest.mark.parametrize("name", ["array_syntax", "control_flow", "allocatables"])
def test_programs_compile_without_the_heap(name):
    module = emit_program(read_module(to_gpu(read_program(name))))
    assert "malloc" not in create_compiler("nvrtc").compile(module.source, "sm_90").ptx


@pytest.mark.parametrize(
    ("statement", "needs_temporary"),
    [
        ("b = 2*b + a(:, 1)", False),
        ("a(:, j) = a(:, j) + a(:, j - 1)", False),
        ("a(1, :) = a(2, :)", False),
        ("b = b/b(1)", False),
        ("c = c + b", False),
        ("p = p + 1", False),
        ("a(:, j) = a(:, n)", True),
        ("a(:, j) = a(j, :)", True),
        ("a = transpose(a)", True),
        ("b(2:) = b(:n - 1)", True),
        ("p = q + 1", True),
    ],
)
def test_temporary_only_where_sides_may_overlap(statement, needs_temporary):
    assert ("fir.allocmem" in to_gpu(REGION.format(statement))) == needs_temporary


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("forall (j = 1:n); where (b > 0) a(:, j) = 0; end forall", "WHERE inside FORALL"),
        ("a = reshape(b, [n, n], order=[2, 1])", "RESHAPE with PAD or ORDER"),
        ("text(1:j) = 'x'", "a substring"),
        ("boxes(1) = boxes(2)", "a derived type with an allocatable component"),
        ("b = sum(a, dim=j)", "a DIM argument"),
        ("print *, j", "input and output"),
    ],
)
def test_refusal_names_the_construct_and_its_line(statement, message):
    text = lower_fortran(REGION.format(statement), *LOCATIONS)
    result = try_opt(text, "--pass-pipeline=acc-to-gpu", "--mlir-print-debuginfo")
    error = result.stderr
    if result.status == 0:
        with pytest.raises(CompileError) as exc_info:
            emit_program(read_module(result.stdout))
        error = str(exc_info.value)
    assert f"input.f90:{STATEMENT_LINE}:" in error
    assert message in error
