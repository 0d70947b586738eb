// CUDA's keywords and built-ins for a kernel that is compiled for the CPU. It is included before the source's first
// line.
#pragma once

#define ACCFORGE_EMULATOR 1

#include "accforge_checks.h"
#include "accforge_emulator.h"
#include "accforge_libc.h"

// The last parameters of a built-in that can fail: the place of its call.
#define ACCFORGE_CALLER const char *file = __builtin_FILE(), int line = __builtin_LINE()

#include "accforge_cuda_atomics.h"
#include "accforge_cuda_bits.h"
#include "accforge_cuda_warp.h"

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

// One block runs at a time, on one system thread, so thread-local storage serves as a block's shared memory, and the
// symbol table lists its variables. The wide alignment leaves gaps in which an overrun is caught.
#define __shared__ __attribute__((aligned(4096))) thread_local
__shared__ unsigned char accforge_dynamic_shared[accforge::max_shared_bytes];
extern "C" __attribute__((visibility("default"))) void *accforge_shared_anchor() { return accforge_dynamic_shared; }

#define threadIdx (accforge_position.thread)
#define blockIdx (accforge_position.block)
#define blockDim (accforge_position.block_size)
#define gridDim (accforge_position.grid_size)
#define ACCFORGE_DYNAMIC_SHARED_BYTES (accforge_position.dynamic_shared_bytes)
constexpr int warpSize = accforge::warp_size;

#define ACCFORGE_BARRIER_COUNT(predicate) accforge_block_barrier(__COUNTER__, (predicate) != 0, __FILE__, __LINE__)
#define __syncthreads() ((void)ACCFORGE_BARRIER_COUNT(0))
#define __syncthreads_count(predicate) ACCFORGE_BARRIER_COUNT(predicate)
#define __syncthreads_or(predicate) int(ACCFORGE_BARRIER_COUNT(predicate) != 0)
#define __syncthreads_and(predicate) int(ACCFORGE_BARRIER_COUNT(!(predicate)) == 0)
#define __barrier_sync_count(id, threads) accforge_named_barrier(id, threads, __FILE__, __LINE__)
#define __trap() ACCFORGE_FAIL("the kernel trapped")

inline unsigned __isLocal(const void *address) { return accforge_is_local(address); }

// Every store is seen at once by every thread, so only the compiler needs a fence.
inline void __threadfence() { asm volatile("" ::: "memory"); }
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }

#define malloc(...) accforge_device_malloc(__VA_ARGS__, __FILE__, __LINE__)
#define free(...) accforge_device_free(__VA_ARGS__, __FILE__, __LINE__)

namespace accforge {

template <class T> inline T *checked(T *pointer, size_t bytes, size_t alignment, ACCFORGE_CALLER) {
  accforge_check_access(pointer, bytes, alignment, file, line);
  return pointer;
}

template <class T> inline T *checked_element(T *pointer, ACCFORGE_CALLER) {
  return checked(pointer, sizeof(T), alignof(T), file, line);
}

template <class T> inline T *checked_read_only(T *pointer, ACCFORGE_CALLER) {
  accforge_check_read_only(pointer, sizeof(T), alignof(T), file, line);
  return pointer;
}

template <class T> constexpr size_t aligned_for(size_t offset) { return (offset + alignof(T) - 1) & -alignof(T); }

// Reads a kernel's parameters from one buffer, in which each has its natural alignment.
template <size_t offset, class... Parameters> struct Unpack {
  static constexpr size_t end = offset;
  template <class Kernel, class... Read> static void call(Kernel kernel, const char *, Read... read) {
    kernel(read...);
  }
};

template <size_t offset, class First, class... Rest> struct Unpack<offset, First, Rest...> {
  using Next = Unpack<aligned_for<First>(offset) + sizeof(First), Rest...>;
  static constexpr size_t end = Next::end;
  template <class Kernel, class... Read> static void call(Kernel kernel, const char *buffer, Read... read) {
    First value;
    __builtin_memcpy(&value, buffer + aligned_for<First>(offset), sizeof value);
    Next::call(kernel, buffer, read..., value);
  }
};

template <class... Parameters> Unpack<0, Parameters...> unpack_for(void (*)(Parameters...));

template <auto kernel> constexpr KernelEntry kernel_entry() {
  using Parameters = decltype(unpack_for(kernel));
  return {[](const char *buffer) { Parameters::call(kernel, buffer); }, Parameters::end};
}

}  // namespace accforge

#define ACCFORGE_AT(...) accforge::checked_element(__VA_ARGS__)
#define ACCFORGE_READ(...) accforge::checked_read_only(__VA_ARGS__)
#define ACCFORGE_SPAN(...) accforge::checked(__VA_ARGS__, 1)
#define ACCFORGE_EXPORT_KERNEL(symbol) \
  extern "C" const accforge::KernelEntry accforge_kernel_##symbol = accforge::kernel_entry<symbol>();
