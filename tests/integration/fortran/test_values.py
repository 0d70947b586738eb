"""Lowered and printed as C++, each program computes what flang's own build of it computes."""

import ctypes
import re

import numpy as np
import pytest

import accforge.codegen.dialects.printers  # noqa: F401
from accforge.codegen.emitter import Emitter
from accforge.ir.reader import read_module
from accforge.ir.symbols import SymbolTable
from support.fortran import KERNEL_PROGRAMS, generate_inputs, get_flang_output, read_program, run_command
from support.opt import run_opt
from support.run import run_program
from support.tools import find_llvm_tool, lower_fortran

COUNT = 24
HOST_PRELUDE = """
#include <math.h>
#include <stdlib.h>
#include <string.h>
#define ACCFORGE_AT(...) (__VA_ARGS__)
#define ACCFORGE_INDEX(index, extent) (index)
#define ACCFORGE_FAIL(message) abort()
"""


def get_expected_values(name):
    return get_flang_output(tuple(KERNEL_PROGRAMS), COUNT)[name][0]


def compile_and_run(lowered, name, directory):
    module = read_module(lowered)
    out = Emitter(module)
    entry = out.get_symbol_name(SymbolTable(module).lookup(f"_QP{name}"))
    wrapper = f'extern "C" void entry(i32 n, f64 *x, f64 *y, i32 *k) {{ {entry}(&n, x, y, k); }}'
    (directory / "code.cpp").write_text(HOST_PRELUDE + out.finish_unit() + wrapper)
    run_command(["c++", "-std=c++17", "-shared", "-fPIC", "code.cpp", "-o", "code.so"], directory)
    arrays = generate_inputs(COUNT)
    ctypes.CDLL(str(directory / "code.so")).entry(COUNT, *(ctypes.c_void_p(array.ctypes.data) for array in arrays))
    return np.concatenate(arrays)


def strip_openacc(name):
    return re.sub(r"!\$acc.*", "", read_program(name))


@pytest.mark.parametrize("name", KERNEL_PROGRAMS)
def test_values_equal_flangs(name, tmp_path):
    lowered = run_opt(lower_fortran(strip_openacc(name)), "--acc-lower-hlfir=host=true")
    assert "hlfir." not in lowered
    run_command([find_llvm_tool("fir-opt"), "-o", "/dev/null"], tmp_path, lowered)
    np.testing.assert_allclose(compile_and_run(lowered, name, tmp_path), get_expected_values(name), rtol=1e-6)


@pytest.mark.parametrize("name", KERNEL_PROGRAMS)
def test_values_on_the_emulator_equal_flangs(name):
    outcome = run_program(lower_fortran(read_program(name)), f"_QP{name}", [COUNT, *generate_inputs(COUNT)], seed=3)
    assert outcome.launches
    np.testing.assert_allclose(np.concatenate(outcome.args[1:]), get_expected_values(name), rtol=1e-6)
