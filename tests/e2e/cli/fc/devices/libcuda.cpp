// A CUDA driver for the tests, with two devices that are emulators. It is compiled against cuda.h, rejects calls that
// the real driver's documentation forbids, and logs the initialization calls. It uses the emulator of the
// program that loads it, and runs the image at TEST_IMAGE in place of the cubin or the PTX.
//
// Each thread has its own current context and default stream. A copy to the device arrives as late as CUDA allows.
#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#include <cuda.h>
#include <elf.h>

#include <condition_variable>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <set>
#include <string_view>
#include <thread>
#include <type_traits>

#include "emulator/emulator.h"
#include "program/cuda_driver.h"

namespace declared {
using namespace accforge::cuda;

template <class T> struct CudaType { using Type = T; };
template <> struct CudaType<Result> { using Type = CUresult; };
template <> struct CudaType<Limit> { using Type = CUlimit; };
template <> struct CudaType<DeviceAttribute> { using Type = CUdevice_attribute; };
template <> struct CudaType<FunctionAttribute> { using Type = CUfunction_attribute; };
template <> struct CudaType<PointerAttribute> { using Type = CUpointer_attribute; };
template <class... Parameters>
auto translate_signature(Result (*)(Parameters...)) -> CUresult (*)(typename CudaType<Parameters>::Type...);

#define STRINGIFY(name) #name
#define ASSERT_SAME_FUNCTION(name, symbol, ...)                                                                    \
  static_assert(std::is_same_v<decltype(translate_signature((Result(*)(__VA_ARGS__)) nullptr)), decltype(&name)>); \
  static_assert(std::string_view(STRINGIFY(name)) == #symbol);
ACCFORGE_CUDA_FUNCTIONS(ASSERT_SAME_FUNCTION)

#define ASSERT_SAME_VALUE(declared_value, cuda_value) \
  static_assert(sizeof(declared_value) == sizeof(cuda_value) && unsigned(declared_value) == cuda_value)
ASSERT_SAME_VALUE(Result::success, CUDA_SUCCESS);
ASSERT_SAME_VALUE(Result::invalid_value, CUDA_ERROR_INVALID_VALUE);
ASSERT_SAME_VALUE(Result::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
ASSERT_SAME_VALUE(Result::stub_library, CUDA_ERROR_STUB_LIBRARY);
ASSERT_SAME_VALUE(Result::invalid_image, CUDA_ERROR_INVALID_IMAGE);
ASSERT_SAME_VALUE(Result::no_binary_for_gpu, CUDA_ERROR_NO_BINARY_FOR_GPU);
ASSERT_SAME_VALUE(Result::invalid_ptx, CUDA_ERROR_INVALID_PTX);
ASSERT_SAME_VALUE(Result::invalid_source, CUDA_ERROR_INVALID_SOURCE);
ASSERT_SAME_VALUE(Result::not_found, CUDA_ERROR_NOT_FOUND);
ASSERT_SAME_VALUE(Limit::stack_size, CU_LIMIT_STACK_SIZE);
ASSERT_SAME_VALUE(Limit::malloc_heap_size, CU_LIMIT_MALLOC_HEAP_SIZE);
ASSERT_SAME_VALUE(DeviceAttribute::compute_capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
ASSERT_SAME_VALUE(DeviceAttribute::compute_capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
ASSERT_SAME_VALUE(FunctionAttribute::max_dynamic_shared_size_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
ASSERT_SAME_VALUE(PointerAttribute::memory_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
ASSERT_SAME_VALUE(MemoryType::device, CU_MEMORYTYPE_DEVICE);
}  // namespace declared

constexpr size_t memory_bytes = 1 << 26;

struct CUctx_st {
  accforge::Emulator emulator{memory_bytes, std::nullopt};
  CUresult fault = CUDA_SUCCESS;
  std::map<CUdeviceptr, size_t> allocations;
  std::map<std::thread::id, std::vector<std::pair<CUdeviceptr, std::string>>> staged_copies;

  void complete_copies(std::thread::id stream = std::this_thread::get_id()) {
    for (auto &[to, data] : staged_copies[stream]) emulator.copy_to_device(to, data.data(), data.size());
    staged_copies[stream].clear();
  }
  void complete_all_copies() {
    for (auto &[stream, copies] : staged_copies) complete_copies(stream);
  }
  const std::pair<const CUdeviceptr, size_t> *find_allocation(CUdeviceptr address) {
    for (auto &allocation : allocations)
      if (address - allocation.first < allocation.second) return &allocation;
    return nullptr;
  }
};
struct CUfunc_st {
  std::string name;
  CUctx_st *context;
  unsigned max_shared_bytes = 48 * 1024;
};

static bool is_started = false;
static thread_local CUctx_st *current_context = nullptr;
static std::mutex driver_mutex;
// The kernel `rendezvous` completes only after two launches of it.
static std::condition_variable rendezvous_condition;
static std::set<std::thread::id> rendezvous_threads;
static int read_test_setting(const char *name, int default_value) {
  return getenv(name) ? atoi(getenv(name)) : default_value;
}

#define REQUIRE(condition, error) if (!(condition)) return CUDA_ERROR_##error
#define RETURN_SUCCESS(...) return (__VA_ARGS__), CUDA_SUCCESS
#define LOCK_CONTEXT REQUIRE(current_context, INVALID_CONTEXT); std::unique_lock lock(driver_mutex)
#define RUN_IN_CONTEXT(...) LOCK_CONTEXT; RETURN_SUCCESS(__VA_ARGS__)

CUresult cuGetErrorName(CUresult error, const char **name) {
  RETURN_SUCCESS(*name = strdup(std::to_string(error).c_str()));
}
CUresult cuGetErrorString(CUresult, const char **description) { RETURN_SUCCESS(*description = "refused"); }
CUresult cuInit(unsigned flags) {
  REQUIRE(flags == 0, INVALID_VALUE);
  REQUIRE(read_test_setting("TEST_GPUS", 2), NO_DEVICE);
  RETURN_SUCCESS(is_started = true);
}
CUresult cuDriverGetVersion(int *version) { RETURN_SUCCESS(*version = 13020); }
CUresult cuDeviceGetCount(int *count) { REQUIRE(is_started, NOT_INITIALIZED); RETURN_SUCCESS(*count = 2); }
CUresult cuDeviceGet(CUdevice *device, int number) {
  REQUIRE(number < 2, INVALID_DEVICE);
  RETURN_SUCCESS(*device = 10 + number);
}
CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  RETURN_SUCCESS(snprintf(name, size, "Test GPU %d", device));
}
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice) {
  int architecture = read_test_setting("TEST_ARCHITECTURE", 90);
  RETURN_SUCCESS(*value =
                     attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? architecture / 10 : architecture % 10);
}
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  RETURN_SUCCESS(*context = new CUctx_st, fprintf(stderr, "context %d\n", device));
}
CUresult cuCtxSetCurrent(CUcontext context) { RETURN_SUCCESS(current_context = context); }
CUresult cuCtxSetLimit(CUlimit limit, size_t bytes) {
  RUN_IN_CONTEXT(fprintf(stderr, "%s %zu\n", limit == CU_LIMIT_STACK_SIZE ? "stack" : "heap", bytes));
}
CUresult cuStreamSynchronize(CUstream stream) {
  REQUIRE(!stream, INVALID_HANDLE);
  LOCK_CONTEXT;
  current_context->complete_copies();
  if (rendezvous_threads.count(std::this_thread::get_id()))
    rendezvous_condition.wait(lock, [] { return rendezvous_threads.size() == 2; });
  return current_context->fault;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  LOCK_CONTEXT;
  int architecture = read_test_setting("TEST_ARCHITECTURE", 90), target = 0;
  bool is_cubin = !memcmp(image, ELFMAG, SELFMAG);
  if (is_cubin) {
    // A cubin also runs on later GPUs of the same major version.
    target = static_cast<const Elf64_Ehdr *>(image)->e_flags >> 8 & 0xff;
    REQUIRE(target / 10 == architecture / 10 && target <= architecture, NO_BINARY_FOR_GPU);
  } else {
    const char *directive = strstr(static_cast<const char *>(image), ".target");
    REQUIRE(directive && sscanf(directive, ".target sm_%d", &target) == 1, INVALID_IMAGE);
    REQUIRE(target <= architecture, INVALID_PTX);
  }
  // Each context needs globals of its own, and so a file of its own.
  static int load_count = 0;
  current_context->emulator.add_module("m", accforge::Image(getenv("TEST_IMAGE") + std::to_string(load_count++)));
  fprintf(stderr, "load %s sm_%d\n", is_cubin ? "cubin" : "ptx", target);
  RETURN_SUCCESS(*module = reinterpret_cast<CUmodule>(current_context));
}
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  REQUIRE(module == reinterpret_cast<CUmodule>(current_context), INVALID_HANDLE);
  RETURN_SUCCESS(*function = new CUfunc_st{name, current_context});
}
CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name) {
  REQUIRE(module == reinterpret_cast<CUmodule>(current_context), INVALID_HANDLE);
  LOCK_CONTEXT;
  accforge::Extent global = current_context->emulator.get_global("m", name);
  REQUIRE(global.begin, NOT_FOUND);
  RETURN_SUCCESS(*address = global.begin, *bytes = global.bytes);
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  RUN_IN_CONTEXT(*total = memory_bytes, *free = memory_bytes - current_context->emulator.allocated_bytes());
}
CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  REQUIRE(bytes, INVALID_VALUE);
  LOCK_CONTEXT;
  REQUIRE(*address = current_context->emulator.allocate(bytes, "memory"), OUT_OF_MEMORY);
  RETURN_SUCCESS(current_context->allocations[*address] = bytes);
}
CUresult cuMemFree(CUdeviceptr address) {
  RUN_IN_CONTEXT(current_context->complete_all_copies(), current_context->emulator.free(address),
                 current_context->allocations.erase(address));
}
CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
  LOCK_CONTEXT;
  REQUIRE(attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE && current_context->find_allocation(address), INVALID_VALUE);
  RETURN_SUCCESS(*static_cast<unsigned *>(value) = CU_MEMORYTYPE_DEVICE);
}
CUresult cuMemGetAddressRange(CUdeviceptr *base, size_t *bytes, CUdeviceptr address) {
  LOCK_CONTEXT;
  auto *allocation = current_context->find_allocation(address);
  REQUIRE(allocation, NOT_FOUND);
  RETURN_SUCCESS(*base = allocation->first, *bytes = allocation->second);
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
  std::string data(static_cast<const char *>(from), bytes);
  RUN_IN_CONTEXT(current_context->staged_copies[std::this_thread::get_id()].emplace_back(to, data));
}
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
  RUN_IN_CONTEXT(current_context->complete_copies(), current_context->emulator.copy_to_host(to, from, bytes));
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute, int bytes) {
  RUN_IN_CONTEXT(function->max_shared_bytes = bytes);
}
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream, void **kernel_parameters,
                        void **extra) {
  REQUIRE(function->context == current_context, INVALID_HANDLE);
  LOCK_CONTEXT;
  current_context->complete_copies();
  REQUIRE(!kernel_parameters && shared_bytes <= function->max_shared_bytes, INVALID_VALUE);
  std::string parameters;
  if (extra) {
    REQUIRE(extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER && extra[2] == CU_LAUNCH_PARAM_BUFFER_SIZE, INVALID_VALUE);
    REQUIRE(extra[4] == CU_LAUNCH_PARAM_END, INVALID_VALUE);
    parameters.assign(static_cast<char *>(extra[1]), *static_cast<size_t *>(extra[3]));
  }
  if (function->name == "rendezvous")
    RETURN_SUCCESS(rendezvous_threads.insert(std::this_thread::get_id()), rendezvous_condition.notify_all());
  // As on a GPU, a fault is reported only at the next synchronization.
  if (function->name == "overrun") RETURN_SUCCESS(current_context->fault = CUDA_ERROR_ILLEGAL_ADDRESS);
  RETURN_SUCCESS(current_context->emulator.launch(
      {"m", function->name, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, parameters}));
}
