import sys

import pytest

from accforge.common.targets import TARGETS
from accforge.device.compilers.selection import create_compiler
from accforge.ir.diagnostics import CompileError
from support.jobs import COMPILERS

SOURCE = """\
static __device__ __noinline__ float twice(float x) { return x + x; }

extern "C" __global__ void shares(float *x) {
  __shared__ float tile[32];
#line 7 "input.mlir"
  tile[threadIdx.x] = twice(x[0]);
  __syncthreads();
  x[threadIdx.x] = tile[31 - threadIdx.x];
}

extern "C" __global__ void __launch_bounds__(1024, 2) spills(volatile float *x) {
  float held[64];
#pragma unroll
  for (int i = 0; i < 64; i++) held[i] = x[i];
#pragma unroll
  for (int i = 0; i < 64; i++) x[i] = held[63 - i];
}
"""


@pytest.mark.parametrize("name", COMPILERS)
def test_binary_has_resources_and_lines_and_is_directory_independent(name, tmp_path, monkeypatch):
    binary = create_compiler(name).compile(SOURCE, "sm_90")
    shares, spills = binary.resources["shares"], binary.resources["spills"]
    assert binary.cubin.startswith(b"\x7fELF")
    assert (shares.shared_bytes, shares.spill_bytes) == (128, 0)
    assert (spills.shared_bytes, spills.registers) == (0, 32)
    assert spills.spill_bytes >= 4 * 32
    assert '.file\t2 "/input.mlir"' in binary.ptx
    assert ".loc\t2 7 " in binary.ptx

    monkeypatch.chdir(tmp_path)
    assert create_compiler(name).compile(SOURCE, "sm_90") == binary


@pytest.mark.parametrize("target", TARGETS)
def test_every_target(target):
    binary = create_compiler("nvrtc").compile('extern "C" __global__ void k() {}', target)
    assert f".target {target}\n" in binary.ptx
    assert binary.cubin.startswith(b"\x7fELF")


@pytest.mark.parametrize("name", COMPILERS)
@pytest.mark.parametrize(
    ("old", "new", "kind", "message"),
    [
        ("tile[32]", "tile[32000]", "limit", "uses too much shared data"),
        ("twice(x[0])", "missing", "internal", 'input.mlir:7:1: .*"missing" is undefined'),
    ],
)
def test_rejected_kernels(name, old, new, kind, message):
    with pytest.raises(CompileError, match=message) as exc_info:
        create_compiler(name).compile(SOURCE.replace(old, new), "sm_90")
    assert exc_info.value.kind == kind


def test_an_unknown_target_lists_the_known_ones():
    with pytest.raises(CompileError, match="unknown target 'sm_70'; choose from sm_75"):
        create_compiler("nvrtc").compile(SOURCE, "sm_70")


def test_missing_pycuda_error_has_install_hint(monkeypatch):
    monkeypatch.setitem(sys.modules, "pycuda", None)
    with pytest.raises(CompileError, match="install-pycuda") as exc_info:
        create_compiler("pycuda").compile(SOURCE, "sm_90")
    assert exc_info.value.kind == "unsupported"


def test_parallel_target_compilation_matches_serial_until_first_failure():
    compiler, source = create_compiler("nvrtc"), 'extern "C" __global__ void k(float *x) { *x += 1; }'
    binaries = compiler.compile_for_targets(source, ["sm_90", "sm_80", "sm_70"])
    assert [next(binaries), next(binaries)] == [compiler.compile(source, target) for target in ("sm_90", "sm_80")]
    with pytest.raises(CompileError, match="unknown target 'sm_70'"):
        next(binaries)
