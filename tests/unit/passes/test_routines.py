import numpy as np

from support.emulator import launch_kernel
from support.kernels import emit_text
from support.opt import run_opt

TO_DEVICE = (
    "acc-implicit-routine",
    "acc-implicit-declare",
    "acc-implicit-data",
    "acc-routine-lowering",
    "acc-routine-to-gpu-func",
    "acc-bind-routine",
    "acc-declare-gpu-module-insertion",
    "offload-target-verifier",
)

NESTED_BIND = """
memref.global constant @offset : memref<i32> = dense<4>
acc.routine @r func(@pick) bind(@pick_on_device) seq
func.func @pick(%x: i32) -> i32 attributes {acc.routine_info = #acc.routine_info<[@r]>} {
  return %x : i32
}
func.func @pick_on_device(%x: i32) -> i32 {
  %address = memref.get_global @offset : memref<i32>
  %offset = memref.load %address[] : memref<i32>
  return %offset : i32
}
func.func @outer(%x: i32) -> i32 {
  %y = func.call @pick(%x) : (i32) -> i32
  return %y : i32
}
func.func @start(%out: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  acc.serial {
    %y = func.call @outer(%nine) : (i32) -> i32
    memref.store %y, %out[%c0] : memref<1xi32>
    acc.yield
  }
  return
}
"""


def test_a_bind_inside_a_routine_applies_on_the_device_only():
    host, device = run_opt(NESTED_BIND, *(f"-{name}" for name in TO_DEVICE)).split("gpu.module")
    assert "call @pick(" in host
    assert "call @pick_on_device(" not in host
    assert "call @pick_on_device(" in device
    assert "call @pick(" not in device
    assert "gpu.func @pick_on_device(" in device
    assert device.count("memref.global constant @offset") == 1


def test_a_declared_bind_target_has_the_location_of_the_callee():
    source = """
    acc.routine @r func(@f) bind("g") seq
    func.func private @f(i32) attributes {acc.routine_info = #acc.routine_info<[@r]>} loc("library.f90":7:3)
    func.func @start(%x: i32) {
      acc.serial {
        func.call @f(%x) : (i32) -> ()
        acc.yield
      }
      return
    }
    """
    output = run_opt(source, "-acc-bind-routine", "-mlir-print-debuginfo", "-mlir-print-local-scope")
    assert 'func.func private @g(i32) loc("library.f90":7:3)' in output


def test_a_kernel_runs_the_bound_function_through_a_routine():
    module = emit_text(run_opt(NESTED_BIND, "--pass-pipeline=acc-to-gpu"))
    out = np.zeros(1, np.int32)
    launch_kernel(module, None, [out])
    assert out[0] == 4
