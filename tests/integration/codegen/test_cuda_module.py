"""The manifest, names, locations and errors of generated CUDA."""

import re

import numpy as np
import pytest

from accforge.codegen.manifest import DeviceGlobal, LaunchConstraints
from accforge.device.compilers.selection import create_compiler
from accforge.ir.diagnostics import CompileError
from support.kernels import emit_kernels, emit_text, run_kernel


def compile_module(module, target="sm_90"):
    return create_compiler("nvrtc").compile(module.source, target)


def test_parameter_layout_matches_nvrtc():
    module = emit_kernels(
        """gpu.func @test(%a: i1, %b: f64, %c: i16, %d: complex<f32>, %e: memref<?x3xf32>, %f: memref<i8>, %g: f16)
             kernel attributes {known_block_size = array<i32: 32, 4, 1>} { gpu.return }"""
    )
    [kernel] = module.kernels
    ptx = compile_module(module, "sm_120").ptx
    declared = re.findall(r"\.param (?:\.align (\d+) )?\.[a-z](\d+) \w+(?:\[(\d+)\])?", ptx)
    sizes = [(int(count or 1) * int(bits) // 8, int(align or int(bits) // 8)) for align, bits, count in declared]
    assert [(item.size, item.alignment) for item in kernel.parameters] == sizes
    assert [item.offset for item in kernel.parameters] == [0, 8, 16, 20, 32, 80, 96]
    assert kernel.launch == LaunchConstraints((32, 4, 1), None, 128)
    assert ".maxntid 128" in ptx


def test_manifest_lists_reachable_symbols():
    module = emit_text(
        """module attributes {gpu.container_module} {
             func.func @host(%n: index) {
               %bytes = arith.constant 256 : i32
               gpu.launch_func @a::@a_kernel blocks in (%n, %n, %n) threads in (%n, %n, %n)
                 dynamic_shared_memory_size %bytes
               return
             }
             gpu.module @a {
               memref.global constant @table : memref<3xi16> = dense<7>
               memref.global @unused : memref<4xi128> = uninitialized
               gpu.func @a_kernel() kernel attributes {kernel_source_lang = #gpu<kernel_source_lang openacc>} {
                 %table = memref.get_global @table : memref<3xi16>
                 %shared = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
                 gpu.return
               }
             }
             gpu.module @b {
               gpu.func @a_kernel() kernel { gpu.return }
             }
           }"""
    )
    assert module.globals == (DeviceGlobal("table", "a", "g_table", 6, True, True),)
    assert [(item.module, item.source_lang, item.dynamic_shared_bytes) for item in module.kernels] == [
        ("a", "openacc", 256),
        ("b", None, 0),
    ]
    assert sorted(compile_module(module).resources) == sorted(item.symbol for item in module.kernels)


def test_names_and_messages_are_escaped():
    names = ["int", "sin", "a-b", "a_b", "1_kernel", r"x(){}\0A#error", r"\C3\A9", "i32"]
    kernels = "".join(
        f'gpu.func @"{name}"(%int: i1) kernel {{ cf.assert %int, "\\22); ??/ %s \\5C\\0A af_arena"\n gpu.return }}\n'
        for name in names
    )
    module = emit_kernels(kernels, 'dir\\é "x"\n#error.mlir')
    assert len(compile_module(module).resources) == len(names)


def test_source_lines_reach_ptx():
    module = emit_kernels(
        """gpu.func @test(%m: memref<f32>, %x: f32, %z: f32) kernel {
             %y = arith.divf %x, %z : f32 loc("solver.f90":77:3)
             memref.store %y, %m[] : memref<f32>
             gpu.return
           }"""
    )
    ptx = compile_module(module).ptx
    [number] = re.findall(r'\.file\s+(\d+) "/?solver\.f90"', ptx)
    assert re.search(rf"\.loc\s+{number} 77 \d+\s+(?:\w.*\s+)*div\.rn\.f32", ptx)
    assert "af_complex" not in module.source


@pytest.mark.parametrize(("flags", "is_fused"), [("", False), ("fastmath<contract>", True)])
def test_products_fuse_only_where_allowed(flags, is_fused):
    module = emit_kernels(
        f"""gpu.func @test(%m: memref<f32>, %x: f32, %y: f32) kernel {{
              %product = arith.mulf %x, %x {flags} : f32
              %sum = arith.addf %product, %y {flags} : f32
              memref.store %sum, %m[] : memref<f32>
              gpu.return
            }}"""
    )
    assert ("fma.rn" in compile_module(module).ptx) == is_fused


# Only an `f32` term under 2^-101 takes the compare-and-swap loop.
@pytest.mark.parametrize(("type_", "expected"), [("f64", {"add"}), ("f32", {"add", "cas"})])
def test_a_sum_is_one_atomic_instruction(type_, expected):
    module = emit_kernels(
        f"""gpu.func @test(%m: memref<{type_}>, %x: {type_}) kernel {{
              acc.atomic.update %m : memref<{type_}> {{
              ^bb0(%old: {type_}):
                %new = arith.addf %x, %old : {type_}
                acc.yield %new : {type_}
              }}
              gpu.return
            }}"""
    )
    assert set(re.findall(r"\b(?:atom|red)\.(?:global\.)?(\w+)", compile_module(module).ptx)) == expected


def test_printf_converts_its_arguments():
    execution = run_kernel(
        r"""gpu.func @test(%i: index, %byte: i8, %x: f32) kernel {
              gpu.printf "%d %lld %d %x %5.2f%%\n", %i, %i, %byte, %byte, %x : index, index, i8, i8, f32
              gpu.return
            }""",
        *(2**32 + 5, -1, np.float32(2.5)),
    )
    assert execution.stdout == "5 4294967301 -1 ff  2.50%\n"


@pytest.mark.parametrize(
    ("op", "kind", "message"),
    [
        ('"other.op"() : () -> ()', "unsupported", "'other.op' is not supported in device code"),
        ("gpu.wait", "unsupported", "'gpu.wait' is not supported in device code"),
        ("func.call @system(%n) : (index) -> ()", "unsupported", "'system' has no body"),
        ("func.call @sin(%n) : (index) -> ()", "unsupported", "'sin' has no body"),
        ("%x = arith.index_cast %n : index to i128", "unsupported", "integers have 1 to 64 bits"),
        ("%x = arith.constant dense<1> : vector<2xi32>", "unsupported", "'vector<2xi32>' is not supported"),
        ("%x = memref.alloca() : memref<4xf32, affine_map<(i) -> (i mod 2)>>", "unsupported", "layout"),
        ("%x = memref.alloca(%n) : memref<?xf32, 3>", "unsupported", "static size"),
        ('gpu.printf "%s", %n : index', "unsupported", "'%s' is not supported"),
        ('gpu.printf "%*d", %n : index', "unsupported", "is not supported"),
        ('gpu.printf "%f", %n : index', "input", "cannot print a value of type 'index'"),
        ('gpu.printf "%d %d", %n : index', "input", "needs 2 arguments"),
    ],
)
def test_errors_name_their_line(op, kind, message):
    with pytest.raises(CompileError, match=message) as exc_info:
        emit_kernels(
            f"""func.func private @system(index) func.func private @sin(index)
                gpu.func @test(%n: index) kernel {{
                  {op}
                  gpu.return
                }}"""
        )
    assert (exc_info.value.kind, exc_info.value.diagnostics[0].position.line) == (kind, 3)


def test_oversized_block_is_rejected():
    with pytest.raises(CompileError, match="64 x 32 x 1 threads"):
        emit_kernels("gpu.func @test() kernel attributes {known_block_size = array<i32: 64, 32, 1>} { gpu.return }")
