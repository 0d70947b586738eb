"""Kernels give on the emulator what CUDA defines, in every order of threads."""

import math

import numpy as np
import pytest

from support.native import decode_outputs, run_host, run_kernel

POISON = 0x7FF7A5A5
every_order = pytest.mark.parametrize("seed", [None, 1])


@every_order
def test_every_thread_of_three_dimensions_runs_once(seed):
    source = """KERNEL k(int *out) {
        int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
        int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
        AT(out + block * 30 + thread) += 1000 * block + thread + 1; }"""
    expected = [1000 * block + thread + 1 for block in range(24) for thread in range(30)]
    assert run_kernel(source, 720, grid=(4, 3, 2), block=(5, 2, 3), seed=seed) == expected


@every_order
@pytest.mark.parametrize("threads", [45, 1024])
def test_reduction_through_shuffles_shared_memory_and_an_atomic(threads, seed):
    source = """KERNEL k(int *out) {
        __shared__ int partial[32];
        int lane = threadIdx.x % 32, sum = blockIdx.x * blockDim.x + threadIdx.x;
        for (int delta = 16; delta; delta /= 2) {
          int other = __shfl_down_sync(~0u, sum, delta);
          if (lane + delta < 32 && threadIdx.x + delta < blockDim.x) sum += other;
        }
        if (lane == 0) AT(partial + threadIdx.x / 32) = sum;
        __syncthreads();
        if (threadIdx.x * 32 < blockDim.x) atomicAdd(out, AT(partial + threadIdx.x)); }"""
    assert run_kernel(source, 1, grid=(3, 1, 1), block=(threads, 1, 1), seed=seed) == [sum(range(3 * threads))]


@every_order
def test_shuffles_and_votes_read_expected_lanes(seed):
    source = """KERNEL k(int *out) {
        int lane = threadIdx.x, *row = out + 9 * lane;
        AT(row++) = __shfl_sync(~0u, lane, 11, 8);
        AT(row++) = __shfl_up_sync(~0u, lane, 3, 16);
        AT(row++) = __shfl_down_sync(~0u, lane + 0.5, 5, 16);
        AT(row++) = __shfl_xor_sync(~0u, lane, 16, 16);
        AT(row++) = __ballot_sync(~0u, lane < 3);
        AT(row++) = 2 * __any_sync(~0u, lane == 7) + __all_sync(~0u, lane != 7);
        AT(row++) = lane % 2 ? __shfl_sync(0xaaaaaaaa, lane, 5) : __shfl_sync(0x55555555, lane, 8);
        AT(row++) = lane < 4 ? __activemask() : 0;
        AT(row++) = __syncthreads_count(lane < 5) + 10 * __syncthreads_and(lane) + 100 * __syncthreads_or(lane); }"""
    expected = [
        [
            *(lane // 8 * 8 + 3, lane - 3 * (lane % 16 >= 3), lane + 5 * (lane % 16 < 11), lane % 16),
            *(7, 2, 5 if lane % 2 else 8, 15 * (lane < 4), 105),
        ]
        for lane in range(32)
    ]
    assert np.reshape(run_kernel(source, 9 * 32, block=(32, 1, 1), seed=seed), (32, 9)).tolist() == expected


@every_order
def test_named_barriers_synchronize_only_their_warps(seed):
    source = """KERNEL k(int *out) {
        extern __shared__ __align__(16) unsigned char accforge_dynamic_shared[];
        int *row = (int *)accforge_dynamic_shared + 64 * threadIdx.y, value = threadIdx.x;
        for (int round = 0; round <= threadIdx.y; ++round) {
          AT(row + threadIdx.x) = value;
          __barrier_sync_count(1 + threadIdx.y, 64);
          value = AT(row + (threadIdx.x + 1) % 64);
          __barrier_sync_count(1 + threadIdx.y, 64);
        }
        AT(out + 64 * threadIdx.y + threadIdx.x) = value; }"""
    expected = [(lane + worker + 1) % 64 for worker in range(3) for lane in range(64)]
    assert run_kernel(source, 192, block=(64, 3, 1), shared=768, seed=seed) == expected


@every_order
def test_atomics_and_a_lock(seed):
    source = """KERNEL k(int *out) {
        int id = threadIdx.x;
        atomicSub(out, id); atomicMin(out + 1, -id); atomicMax(out + 2, id); atomicOr(out + 3, 1 << id % 9);
        atomicXor(out + 4, id); atomicInc((unsigned *)out + 5, 6); atomicDec((unsigned *)out + 6, 6);
        while (atomicCAS(out + 7, 0, 1)) {}
        int before = AT(out + 8);
        AT(out + 8) = before + 1;
        atomicExch(out + 7, 0); }"""
    assert run_kernel(source, 9, block=(50, 1, 1), seed=seed) == [-1225, -49, 49, 511, 1, 1, 6, 0, 50]


def test_spinning_thread_yields_to_writer():
    source = "KERNEL k(volatile int *out) { if (threadIdx.x == 32) AT(out) = 7; while (!AT(out)) {} }"
    assert run_kernel(source, 1, block=(33, 1, 1)) == [7]


@pytest.mark.parametrize(
    ("body", "right"),
    [
        ("__shared__ int s; if (!threadIdx.x) AT(&s) = 1; atomicAdd(out, AT(&s) == 1);", 2560),
        ("int before = AT(out); AT(out) = before + 1;", 2560),
        ("if (!threadIdx.x) { int before = AT(out); AT(out) = before + 1; }", 40),
    ],
    ids=["missing barrier", "missing atomic in a block", "missing atomic between blocks"],
)
def test_seed_exposes_race_deterministically(body, right):
    def run_with_seed(seed):
        return run_kernel(f"KERNEL k(int *out) {{ {body} }}", 1, grid=(40, 1, 1), block=(64, 1, 1), seed=seed)[0]

    assert run_with_seed(None) == right
    assert run_with_seed(3) == run_with_seed(3) != right


def test_a_seed_reorders_blocks():
    source = "KERNEL k(int *out) { AT(out + 1 + atomicAdd(out, 1)) = blockIdx.x; }"
    order = run_kernel(source, 21, grid=(20, 1, 1), seed=1)[1:]
    assert order != sorted(order) == list(range(20))


def test_unset_memory_is_poison():
    source = """KERNEL k(int *out) {
        __shared__ int shared;
        AT(out + blockIdx.x) = AT(&shared);
        AT(&shared) = 1;
        int *heap = (int *)malloc(4);
        AT(out + 2) = AT(heap);
        free(heap);
        AT(out + 3) = __shfl_sync(~0u, 1, 9); }"""
    assert run_kernel(source, 4, grid=(2, 1, 1)) == [POISON] * 4
    execution = run_host("double x = 1; ENTER(0, x); EXIT(OUT, x); SHOW(x);")
    assert math.isnan(np.frombuffer(execution.outputs[0])[0])


def test_parameters_of_every_size_and_printf():
    kernels = """struct Pair { short a; double b; };
        KERNEL k(char c, double d, short s, float f, Pair p, long long l) {
          printf("%d %g %d %g %d %g %lld\\n", c, d, s, sqrtf(f), p.a, p.b, l); }"""
    body = """struct { short a; double b; } pair{5, 6.5};
        accforge_argument_integer(1, 1); accforge_argument_f64(2.5); accforge_argument_integer(-3, 2);
        accforge_argument_f32(16); accforge_argument_bytes(&pair, 16, 8); accforge_argument_integer(1LL << 40, 8);
        LAUNCH(k, 1, 1);"""
    assert run_host(body, kernels).stdout == f"1 2.5 -3 4 5 6.5 {1 << 40}\n"


def test_only_a_threads_own_variables_are_local():
    source = """KERNEL k(int *out) {
        __shared__ int shared; int own;
        AT(out) = 100 * __isLocal(&own) + 10 * __isLocal(&shared) + __isLocal(out); }"""
    assert run_kernel(source, 1) == [100]


def test_a_narrow_atomic_may_use_the_word_around_the_last_byte():
    kernels = "KERNEL k(unsigned *word) { atomicCAS(word, *word, *word + 1); }"
    body = "alignas(4) char c = 4; ENTER(IN, c); PASS(c); LAUNCH(k, 1, 1); EXIT(OUT, c); int n = c; SHOW(n);"
    assert decode_outputs(run_host(body, kernels)) == [[5]]
