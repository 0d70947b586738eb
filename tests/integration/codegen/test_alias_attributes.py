"""Kernel memory is marked read-only or unaliased only where that holds, and the emulator checks the former."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from accforge.analysis.entities import get_source_name
from accforge.codegen.cuda import emit_program
from accforge.device.compilers.selection import create_compiler
from accforge.device.execution.results import RunError
from accforge.ir.dialects import gpu
from accforge.ir.walk import find_ops
from accforge.passes.driver import transform
from accforge.passes.driver_options import DriverOptions
from support.emulator import launch_kernel
from support.kernels import emit_kernels, format_constants
from support.run import run_expecting_failure
from support.tools import lower_fortran

READ_ONLY, UNALIASED = "acc.read_only", "acc.unaliased"
# By subroutine of aliasing.f90. "*x" is the data of a descriptor that the kernel loads once.
EXPECTED_ATTRIBUTES = {
    "dummies": {"a": READ_ONLY, "b": UNALIASED},
    "targets": {},
    "pointers": {"*p": None, "*q": None},
    "allocatables": {"u": READ_ONLY, "w": READ_ONLY, "*u": UNALIASED, "*w": READ_ONLY},
    "components": {"s": READ_ONLY},
    "pointing_inside": {},
    "equivalenced": {},
    "associated_name": {},
    "common_in_routine": {},
    "written_by_routine": {"a": READ_ONLY},
    "across_barrier": {"a": READ_ONLY},
    "atomic_counts": {"a": READ_ONLY},
    "repointed": {},
    "optional_allocatable": {"a": READ_ONLY, "b": UNALIASED},
    "not_created": {"u": READ_ONLY, "b": UNALIASED},
}


def lower_to_gpu(source):
    [module] = transform(source, "test.mlir", "acc-to-gpu", DriverOptions()).modules
    return module


@cache
def lower_fortran_sample():
    return lower_to_gpu(lower_fortran(Path(__file__).with_name("aliasing.f90").read_text()))


def collect_alias_attributes(module, name):
    [call] = [op for op in find_ops(module, gpu.LaunchFuncOp) if op.kernel_name == name]
    [kernel] = [op for op in find_ops(module, gpu.FuncOp) if op.sym_name.data == name]
    names = dict(zip(kernel.parameters, map(get_source_name, call.kernel_operands), strict=True))
    marked = zip(kernel.parameters, kernel.arg_attrs or (), strict=False)
    alias_attributes = {names[parameter]: key for parameter, attributes in marked for key in attributes.data}
    for op in kernel.body.blocks[0].ops:
        if op.name != "fir.load":
            break
        alias_attributes[f"*{names[op.operands[0]]}"] = next(iter(op.attributes), None)
    return alias_attributes


@pytest.mark.parametrize("name", EXPECTED_ATTRIBUTES)
def test_fortran_alias_attributes(name):
    assert collect_alias_attributes(lower_fortran_sample(), f"_QP{name}_kernel") == EXPECTED_ATTRIBUTES[name]


def test_read_only_cache_is_used_only_with_read_only_attribute():
    ptx = create_compiler("nvrtc").compile(emit_program(lower_fortran_sample()).source, "sm_80").ptx
    bodies = dict(re.findall(r"\.entry _QP(\w+)_kernel\((.*?)^}", ptx, re.DOTALL | re.MULTILINE))
    assert "ld.global.nc.f64" in bodies["dummies"]
    assert "ld.global.f64" in bodies["across_barrier"].partition("bar.sync")[2]
    assert not [name for name, expected in EXPECTED_ATTRIBUTES.items() if not expected and ".nc." in bodies[name]]


@pytest.mark.parametrize(("target", "expected"), [("%other", {}), ("%own", {"x": READ_ONLY, "y": UNALIASED})])
def test_memref_arguments_may_overlap(target, expected):
    module = lower_to_gpu(f"""func.func @f(%x: memref<f32>, %other: memref<f32>) {{
      %own = memref.alloc() : memref<f32>
      %from = acc.copyin varPtr(%x : memref<f32>) -> memref<f32> {{name = "x"}}
      %to = acc.copyin varPtr({target} : memref<f32>) -> memref<f32> {{name = "y"}}
      acc.serial dataOperands(%from, %to : memref<f32>, memref<f32>) {{
        %v = memref.load %from[] : memref<f32>
        memref.store %v, %to[] : memref<f32>
        acc.yield
      }}
      return
    }}""")
    assert collect_alias_attributes(module, "f_kernel") == expected


def test_the_emulator_catches_a_write_to_read_only_data():
    module = emit_kernels(f"""
      gpu.func @shift(%from: memref<8xi32> {{acc.read_only}}, %to: memref<8xi32>, %by: index) kernel {{
        {format_constants(5)}
        scf.for %i = %c0 to %c4 step %c1 {{
          %v = memref.load %from[%i] : memref<8xi32>
          %j = arith.addi %i, %by : index
          memref.store %v, %to[%j] : memref<8xi32>
        }}
        gpu.return
      }}""")
    data = np.arange(8, dtype=np.int32)
    launch_kernel(module, None, [data, data, 4])
    assert data.tolist() == [0, 1, 2, 3] * 2
    with pytest.raises(RunError, match="read-only data has been written"):
        launch_kernel(module, None, [data, data, 1])


def test_overlapping_dummy_arguments_are_reported_at_the_stale_read():
    source = """subroutine shift(a, b)
      real(8) :: a(8), b(8)
      !$acc serial loop
      do i = 1, 7
        b(i + 1) = a(i)
      end do
    end
    subroutine entry(x)
      real(8) :: x(8)
      call shift(x, x)
    end"""
    _, error = run_expecting_failure(
        lower_fortran(source, "-mmlir", "--mlir-print-debuginfo"), "_QPentry", [np.arange(8.0)]
    )
    assert (error.line, "TARGET or POINTER" in error.message) == (5, True)
