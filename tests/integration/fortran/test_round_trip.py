"""flang's output goes through the reader and printer, and fir-opt finds it the same module."""

from pathlib import Path

import pytest

from support.fortran import PROGRAMS, read_program
from support.opt import run_opt
from support.tools import lower_fortran, run_fir_opt


@pytest.mark.parametrize(
    ("name", "form"), [*((name, "-emit-hlfir") for name in PROGRAMS), ("host_features", "-emit-fir")]
)
def test_custom_syntax(name, form):
    source = lower_fortran(read_program(name), form)
    assert run_fir_opt(run_opt(source)) == run_fir_opt(source)


def test_repacked_arrays_and_use_statements():
    source = lower_fortran(read_program("host_objects"), "-frepack-arrays", "-debug-info-kind=standalone")
    assert run_fir_opt(run_opt(source)) == run_fir_opt(source)


def test_generic_syntax_both_ways():
    source = lower_fortran(read_program("host_features"), "-emit-hlfir")
    expected = run_fir_opt(source)
    assert run_fir_opt(run_opt(source, "--mlir-print-op-generic")) == expected
    assert run_fir_opt(run_opt("\n".join(run_fir_opt(source, "--mlir-print-op-generic")))) == expected


def test_locations_survive():
    flags = ("--mlir-print-debuginfo", "--mlir-print-local-scope")
    source = lower_fortran(read_program("array_syntax"), "-mmlir", "--mlir-print-debuginfo")
    actual, reference = run_fir_opt(run_opt(source, "--mlir-print-debuginfo"), *flags), run_fir_opt(source, *flags)
    assert [line for line in actual if "hlfir." in line] == [line for line in reference if "hlfir." in line]


@pytest.mark.parametrize(("name", "flags"), [("modern", ()), ("legacy", ("-emit-fir",)), ("cuda", ("-x", "cuda"))])
def test_remaining_language_features_round_trip(name, flags):
    generic = "--mlir-print-op-generic"
    source = lower_fortran((Path(__file__).parent / "syntax" / f"{name}.f90").read_text(), *flags)
    expected = run_fir_opt(source, generic)
    assert run_fir_opt(run_opt(source), generic) == expected
    assert run_fir_opt(run_opt("\n".join(expected)), generic) == expected
