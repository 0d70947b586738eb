"""The emulator reports a kernel's fault at its source line."""

import pytest

from accforge.device.execution.results import Limits
from support.native import capture_run_error, run_host, run_kernel

FAULTS = {
    "AT(out + 4) = 1;": "out-of-bounds access: 4 bytes at offset 16 of 'out', which has 16 bytes",
    "AT(out - 1) = 1;": "out-of-bounds access: 4 bytes at offset -4 of 'out'",
    "atomicAdd(out + 4, 1);": "out-of-bounds access",
    "__shared__ int a[8], b[8]; AT(b) = AT(a + 8);": "offset 32 of the shared variable 'a', which has 32 bytes",
    "AT(accforge_dynamic_shared) = 1;": "of dynamic shared memory, which has 0 bytes",
    "int local[3]; local[ACCFORGE_INDEX(3, 3)] = 1;": "out-of-bounds access: index 3 in a dimension of size 3",
    "AT((int *)((char *)out + 2)) = 1;": "misaligned access",
    "AT((int *)nullptr) = 1;": "a null pointer is used on the device",
    "int *p = (int *)malloc(8); free(p); AT(p) = 1;": "use after free: the allocation from line 2",
    "void *p = malloc(8); free(p); free(p);": "not a live device allocation",
    "int local = 0; atomicAdd(&local, 1);": "an atomic operation on a thread's local memory",
    "__shared__ int *p; int own; AT(&p) = &own; __syncthreads(); AT(AT(&p)) = 1;": "another thread's local memory",
    "if (threadIdx.x < 5) __syncthreads();": "divergent barrier: thread (5, 0, 0) has left the kernel",
    "if (threadIdx.x < 5) __syncthreads(); else __syncthreads();": "divergent barrier: thread (5, 0, 0) waits",
    "if (threadIdx.x != 9) __shfl_sync(~0u, 1, 0); __syncthreads();": "divergent shuffle: thread (9, 0, 0) waits",
    "__shfl_sync(1, 1, 0);": "the mask 0x1 leaves out the lane",
    "__barrier_sync_count(1, 96);": "divergent barrier: the block has too few threads",
    "if (threadIdx.x == 39) __trap();": "the kernel trapped (kernel 'k', block (0, 0, 0), thread (39, 0, 0))",
    "AT(out) = 7 / AT(out + 1);": "integer division by zero",
}


@pytest.mark.parametrize("statement", FAULTS)
def test_fault(statement):
    kind, text = capture_run_error(run_kernel, f"KERNEL k(int *out) {{\n{statement}\n}}", 4, block=(40, 1, 1))
    assert kind == "runtime"
    assert text.startswith("kernel.cu:2:1: ")
    assert FAULTS[statement] in text


def test_a_fault_in_a_generated_helper_is_reported_at_its_caller():
    source = """#line 1 "<generated>"
        __device__ int helper(int x) { return __shfl_sync(~0u, x, 0); }
        #line 30 "user.f90"
        KERNEL k(int *out) {
          if (threadIdx.x) AT(out) = helper(1); }"""
    assert capture_run_error(run_kernel, source, 1, block=(2, 1, 1))[1].startswith("user.f90:31:1: divergent shuffle")


def test_infinite_recursion_reports_stack_overflow():
    source = "int deep(int n) { volatile int pad[99]; pad[0] = n; return deep(n + 1) + pad[0]; }\n"
    text = capture_run_error(run_kernel, source + "KERNEL k(int *out) { AT(out) = deep(0); }", 1)[1]
    assert text.startswith("kernel.cu:1:1: ")
    assert "stack overflow" in text


@pytest.mark.parametrize("device", ["emulator", "remote-emulator"])
@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("accforge_argument_pointer(&x)", "a host pointer"),
        ("accforge_argument_pointer(ENTER(0, x)); EXIT(0, x)", "use after free: 'x' is no longer on the device"),
    ],
)
def test_non_device_pointer_is_reported(argument, message, device):
    body = f"int x[20000]; {argument}; LAUNCH(k, 1, 1);"  # too large for a remote device's free list
    text = capture_run_error(run_host, body, "KERNEL k(int *x) {\nAT(x) = 1; }", device=device)[1]
    assert text.startswith(f"kernel.cu:2:1: {message}")


def test_a_device_pointer_on_the_host():
    text = capture_run_error(run_host, "int x; auto *p = (volatile int *)ENTER(IN, x);\n*p = 1;")[1]
    assert text.startswith("host.f90:2:1: invalid memory access")


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"block": (1025, 1, 1)}, "the block size in x is 1025, but must be from 1 to 1024"),
        ({"block": (33, 32, 1)}, "the number of threads in a block is 1056"),
        ({"grid": (1, 65536, 1)}, "the grid size in y is 65536"),
        ({"grid": (0, 1, 1)}, "the grid size in x is 0"),
        ({"shared": 1 << 18}, "dynamic shared memory is 262144"),
        ({}, "it has 49153 bytes of static"),
    ],
)
def test_launch_limits(sizes, message):
    text = capture_run_error(run_kernel, "KERNEL k(int *) { __shared__ char big[49153]; AT(big) = 1; }", 1, **sizes)[1]
    assert text.startswith("host.f90:2:7: cannot launch kernel 'k'")
    assert message in text


def test_wrong_arguments_and_unknown_kernels():
    kernels = "KERNEL k(int *) {}"
    assert "takes 8 bytes of arguments, but got 0" in capture_run_error(run_host, "LAUNCH(k, 1, 1);", kernels)[1]
    assert "has no kernel 'other'" in capture_run_error(run_host, "LAUNCH(other, 1, 1);", kernels)[1]


def test_freed_memory_is_reused():
    source = """KERNEL k(int *out) {
        for (int i = 0; i < 100; ++i) {
          int *p = (int *)malloc(1000000 + i);
          AT(p) = i;
          AT(out) += AT(p);
          free(p);
        } }"""
    assert run_kernel(source, 1, limits=Limits(memory_bytes=8 << 20)) == [4950]
