// The part of the CUDA driver's interface that the runtime uses, declared here so that no toolkit is needed.
// A test compares every type, constant and symbol name with cuda.h.
#pragma once

#include <cstddef>
#include <string>

struct CUctx_st;
struct CUmod_st;
struct CUfunc_st;
struct CUstream_st;

namespace accforge::cuda {

using Pointer = unsigned long long;

enum class Result : unsigned {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  stub_library = 34,
  invalid_image = 200,
  no_binary_for_gpu = 209,
  invalid_ptx = 218,
  invalid_source = 300,
  not_found = 500
};
enum class Limit : unsigned { stack_size = 0, malloc_heap_size = 2 };
enum class DeviceAttribute : unsigned { compute_capability_major = 75, compute_capability_minor = 76 };
enum class FunctionAttribute : unsigned { max_dynamic_shared_size_bytes = 8 };
enum class PointerAttribute : unsigned { memory_type = 2 };
enum class MemoryType : unsigned { device = 2 };
enum class LaunchParameter : std::size_t { end = 0, buffer_pointer = 1, buffer_size = 2 };

// X(the name in cuda.h, the symbol that it expands to, the parameters). The suffixes _ptds and _ptsz select the calling
// thread's own default stream, so a thread that waits for its work does not wait for that of other threads.
#define ACCFORGE_CUDA_FUNCTIONS(X)                                                                             \
  X(cuGetErrorName, cuGetErrorName, Result, const char **)                                                     \
  X(cuGetErrorString, cuGetErrorString, Result, const char **)                                                 \
  X(cuInit, cuInit, unsigned)                                                                                  \
  X(cuDriverGetVersion, cuDriverGetVersion, int *)                                                             \
  X(cuDeviceGetCount, cuDeviceGetCount, int *)                                                                 \
  X(cuDeviceGet, cuDeviceGet, int *, int)                                                                      \
  X(cuDeviceGetName, cuDeviceGetName, char *, int, int)                                                        \
  X(cuDeviceGetAttribute, cuDeviceGetAttribute, int *, DeviceAttribute, int)                                   \
  X(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, CUctx_st **, int)                                      \
  X(cuCtxSetCurrent, cuCtxSetCurrent, CUctx_st *)                                                              \
  X(cuCtxSetLimit, cuCtxSetLimit, Limit, std::size_t)                                                          \
  X(cuStreamSynchronize, cuStreamSynchronize_ptsz, CUstream_st *)                                              \
  X(cuModuleLoadData, cuModuleLoadData, CUmod_st **, const void *)                                             \
  X(cuModuleGetFunction, cuModuleGetFunction, CUfunc_st **, CUmod_st *, const char *)                          \
  X(cuModuleGetGlobal, cuModuleGetGlobal_v2, Pointer *, std::size_t *, CUmod_st *, const char *)               \
  X(cuMemGetInfo, cuMemGetInfo_v2, std::size_t *, std::size_t *)                                               \
  X(cuMemAlloc, cuMemAlloc_v2, Pointer *, std::size_t)                                                         \
  X(cuMemFree, cuMemFree_v2, Pointer)                                                                          \
  X(cuMemGetAddressRange, cuMemGetAddressRange_v2, Pointer *, std::size_t *, Pointer)                          \
  X(cuPointerGetAttribute, cuPointerGetAttribute, void *, PointerAttribute, Pointer)                           \
  X(cuMemcpyHtoD, cuMemcpyHtoD_v2_ptds, Pointer, const void *, std::size_t)                                    \
  X(cuMemcpyDtoH, cuMemcpyDtoH_v2_ptds, void *, Pointer, std::size_t)                                          \
  X(cuFuncSetAttribute, cuFuncSetAttribute, CUfunc_st *, FunctionAttribute, int)                               \
  X(cuLaunchKernel, cuLaunchKernel_ptsz, CUfunc_st *, unsigned, unsigned, unsigned, unsigned, unsigned,        \
    unsigned, unsigned, CUstream_st *, void **, void **)

struct Driver {
#define ACCFORGE_DECLARE(name, symbol, ...) Result (*name)(__VA_ARGS__) = nullptr;
  ACCFORGE_CUDA_FUNCTIONS(ACCFORGE_DECLARE)
#undef ACCFORGE_DECLARE

  int device_count = 0;
  std::string unavailable_reason;

  std::string describe_result(Result result) const;
};

// The first call loads and starts the driver. Its functions can be used only if it has a device.
const Driver &get_driver();

}  // namespace accforge::cuda
