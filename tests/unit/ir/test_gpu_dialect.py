"""The `gpu` dialect reads, prints and rejects as `mlir-opt` does."""

import subprocess
from pathlib import Path

import pytest

from support.opt import get_opt_error, run_opt
from support.tools import find_llvm_tool

EVERY_OP = (Path(__file__).parent / "gpu_ops.mlir").read_text()
UNREGISTERED = "--allow-unregistered-dialect"
GENERIC = "--mlir-print-op-generic"


def run_mlir_opt(source, *flags):
    return subprocess.run(
        [find_llvm_tool("mlir-opt"), *flags], input=source, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("flags", [(), (GENERIC,), ("--gpu-kernel-outlining",)])
def test_output_is_that_of_mlir_opt(flags):
    expected = run_mlir_opt(EVERY_OP, UNREGISTERED, *flags).stdout
    assert run_opt(EVERY_OP, UNREGISTERED, *flags).strip() == expected.strip()


def test_parameters_keep_their_locations():
    source = wrap_in_gpu_module('gpu.func @k(%x: f32 {a.b} loc("k.f90":3:4)) { gpu.return }')
    assert '%arg0: f32 {a.b} loc("k.f90":3:4))' in run_opt(source, "--mlir-print-debuginfo", "--mlir-print-local-scope")


def test_generic_form_reads_back():
    assert run_opt(run_opt(EVERY_OP, UNREGISTERED, GENERIC), UNREGISTERED) == run_opt(EVERY_OP, UNREGISTERED)


@pytest.mark.parametrize(
    "clauses", ["scope <subgroup>", "memfence []", "memfence [#gpu.address_space<global>] scope <cluster>"]
)
def test_newer_barriers_round_trip_through_generic_form(clauses):
    assert f"gpu.barrier {clauses}\n" in run_opt(
        run_opt(f"func.func @f() {{ gpu.barrier {clauses}\n return }}", GENERIC)
    )


SIZES = "blocks in (%n, %n, %n) threads in (%n, %n, %n)"
LAUNCH = (
    "gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n)"
)


def wrap_in_function(op):
    return f"""module attributes {{gpu.container_module}} {{
                 func.func @f(%n: index, %x: f32, %w: i32, %m: memref<4xf32>, %o: memref<5xf32>) {{
                   {op}
                   return
                 }}
                 gpu.module @m {{
                   gpu.func @kernel(%x: f32) kernel {{ gpu.return }}
                   gpu.func @helper() {{ gpu.return }}
                 }}
               }}"""


def wrap_in_gpu_module(function):
    return f"gpu.module @m {{ {function} }}"


INVALID = {
    "kernel container 'x' is undefined": wrap_in_function(f"gpu.launch_func @x::@kernel {SIZES}"),
    "kernel function '@m::@x' is undefined": wrap_in_function(f"gpu.launch_func @m::@x {SIZES}"),
    "missing the 'gpu.kernel' attribute": wrap_in_function(f"gpu.launch_func @m::@helper {SIZES}"),
    "got 0 kernel operands but expected 1": wrap_in_function(f"gpu.launch_func @m::@kernel {SIZES}"),
    "type of function argument 0 does not match": wrap_in_function(
        f"gpu.launch_func @m::@kernel {SIZES} args(%w : i32)"
    ),
    "'gpu.container_module' attribute": f"func.func @f(%n: index) {{ gpu.launch_func @m::@k {SIZES}\n return }}",
    "expected 'gpu.terminator' or a terminator": wrap_in_function(f"{LAUNCH} {{ gpu.yield }}"),
    "expected memref type in attribution": wrap_in_function(f"{LAUNCH} private(%p : f32) {{ gpu.terminator }}"),
    "expects parent op 'gpu.launch'": "func.func @f() { gpu.terminator }",
    "arguments have incompatible shape": wrap_in_function("gpu.memcpy %m, %o : memref<4xf32>, memref<5xf32>"),
    "have same element type": wrap_in_function("gpu.memset %m, %w : memref<4xf32>, i32"),
    "incorrect number of dynamic sizes": wrap_in_function("%r = gpu.alloc (%n) : memref<4xf32>"),
    "must be Integer or Float": wrap_in_function("%r, %ok = gpu.shuffle up %n, %w, %w : index"),
    "`xor` reduction operation is not compatible": wrap_in_function("%r = gpu.all_reduce xor %x {} : (f32) -> f32"),
    "either an op attribute or a non-empty body": wrap_in_function("%r = gpu.all_reduce %x {} : (f32) -> f32"),
    "size 3 is not a power of two": wrap_in_function(
        "%r = gpu.subgroup_reduce add %x cluster(size = 3) : (f32) -> f32"
    ),
    "address space must be": wrap_in_function("%r = gpu.dynamic_shared_memory : memref<?xi8>"),
    "expected void return type": wrap_in_gpu_module("gpu.func @k(%x: f32) -> f32 kernel { gpu.return %x : f32 }"),
    "expected 1 result operands": wrap_in_gpu_module("gpu.func @k() -> f32 { gpu.return }"),
    "requires named arguments": wrap_in_gpu_module("gpu.func @k(f32) { gpu.return }"),
    "expected memory space workgroup": wrap_in_gpu_module(
        "gpu.func @k() workgroup(%w : memref<4xf32, #gpu.address_space<private>>) { gpu.return }"
    ),
    "with 3 elements": wrap_in_gpu_module(
        "gpu.func @k() kernel attributes {known_block_size = array<i32: 1>} { gpu.return }"
    ),
    "expects parent op 'gpu.module'": "gpu.func @k() { gpu.return }",
    "redefinition of symbol": wrap_in_gpu_module("gpu.func @k() { gpu.return } gpu.func @k() { gpu.return }"),
}


@pytest.mark.parametrize("message", INVALID)
def test_invalid_ops_are_rejected(message):
    assert message in get_opt_error(INVALID[message])


def test_mlir_opt_rejects_the_same_ops():
    errors = run_mlir_opt("\n// -----\n".join(INVALID.values()), "--split-input-file").stderr
    assert [message for message in INVALID if message not in errors] == []


def test_outlining_attaches_a_data_layout():
    source = wrap_in_function(f"{LAUNCH} {{ gpu.terminator }}")
    flag = "--gpu-kernel-outlining=data-layout-str="
    assert "@f_kernel attributes {dlti.dl_spec" in run_opt(source, f"{flag}#dlti.dl_spec<#dlti.dl_entry<index,32:i32>>")
    assert "is not a '#dlti.dl_spec'" in get_opt_error(source, f"{flag}42")
