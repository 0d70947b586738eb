"""Runs on a real GPU through PyCUDA. Each program also runs on the emulator, to isolate GPU-specific failures."""

import pytest

from accforge.device.execution.results import Limits
from support.devices import GPU
from support.native import capture_run_error, decode_outputs, run_host, run_kernel

pytestmark = pytest.mark.parametrize("device", ["remote-emulator", GPU])


def test_large_dynamic_shared_memory_and_the_heap(device):
    source = """extern __shared__ __align__(16) unsigned char accforge_dynamic_shared[];
        KERNEL k(int *out) {
          int *shared = (int *)accforge_dynamic_shared + 15000, *heap = (int *)malloc(1 << 18);
          AT(heap) = threadIdx.x;
          AT(shared + threadIdx.x) = AT(heap);
          __syncthreads();
          atomicAdd(out, AT(shared + 63 - threadIdx.x));
          free(heap); }"""
    assert run_kernel(source, 1, grid=(2, 1, 1), block=(64, 1, 1), shared=61000, device=device) == [2 * 2016]


def test_globals_printing_and_timing(device):
    kernels = 'extern "C" { __device__ int g = 4; } KERNEL k() { printf("%d", AT(&g)++); }'
    body = 'int g; accforge_declare_global(0, &g, 4, "m", "g", "g", HERE); LAUNCH(k, 1, 1); UPDATE(OUT, g); SHOW(g);'
    execution = run_host(body, kernels, device=device)
    assert (execution.device, decode_outputs(execution), execution.stdout) == (device, [[5]], "4")
    assert execution.launches[0].seconds > 0


@pytest.mark.parametrize(
    ("body", "kind"), [("AT((volatile int *)8) = 1;", "runtime"), ("while (!AT(out)) {}", "limit")]
)
def test_the_run_after_a_fault_succeeds(body, kind, device):
    limits = Limits(seconds=10 if device == "gpu" else 1)
    assert (
        capture_run_error(run_kernel, f"KERNEL k(volatile int *out) {{ {body} }}", 1, device=device, limits=limits)[0]
        == kind
    )
    assert run_kernel("KERNEL k(int *out) { AT(out) = 3; }", 1, device=device) == [3]
