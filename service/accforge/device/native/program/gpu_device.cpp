#include "gpu_device.h"

#include <mutex>
#include <utility>

#include "../common/report.h"
#include "cuda_driver.h"
#include "settings.h"

namespace accforge {
namespace {

using cuda::Result;

// The driver's defaults are 8 MiB and 1 KiB, too small for private arrays and for recursion.
constexpr std::size_t max_default_heap_bytes = 1 << 30, default_stack_bytes = 8 << 10;
constexpr std::size_t max_small_block_bytes = 64 << 10, max_free_list_size = 256;

bool is_for_another_gpu(Result result) {
  return result == Result::no_binary_for_gpu || result == Result::invalid_image || result == Result::invalid_source ||
         result == Result::invalid_ptx;
}

void *to_marker_pointer(cuda::LaunchParameter marker) { return to_pointer(Address(marker)); }

// It uses the primary context, as CUDA libraries in the same program do, and leaves it to the end of the process.
class GpuDevice final : public ProgramDevice {
 public:
  GpuDevice(const EmbeddedProgram &program, int number) : ProgramDevice(program) {
    check_result(driver_.cuDeviceGet(&device_, number), "open the GPU");
    check_result(driver_.cuDevicePrimaryCtxRetain(&context_, device_), "open the GPU");
    if (!*program.gpu_images) return;
    set_limits();
    load_module(program.gpu_images);
  }

  Address allocate(std::size_t bytes, const std::string &) override {
    std::lock_guard lock(memory_mutex_);
    auto free_block = free_list_.extract(bytes);
    cuda::Pointer address = free_block ? free_block.mapped() : 0;
    auto try_allocate = [&] { return activate_context().cuMemAlloc(&address, std::max<std::size_t>(bytes, 1)); };
    Result result = free_block ? Result::success : try_allocate();
    if (result == Result::out_of_memory && !free_list_.empty()) {
      release_free_list();
      result = try_allocate();
    }
    if (result == Result::out_of_memory || result == Result::invalid_value)
      return 0;  // the latter for oversized requests
    check_result(result, "allocate GPU memory");
    if (bytes <= max_small_block_bytes) small_blocks_[address] = bytes;
    return address;
  }

  void free(Address address) override {
    std::lock_guard lock(memory_mutex_);
    auto block = small_blocks_.extract(address);
    if (!block) return release_block(address);
    if (free_list_.size() == max_free_list_size) release_free_list();
    free_list_.emplace(block.mapped(), address);
  }

  void copy_to_device(Address to, const void *from, std::size_t bytes) override {
    check_result(activate_context().cuMemcpyHtoD(to, from, bytes), "copy to the GPU");
  }

  // For pageable host memory, cuMemcpyHtoD returns once the data is in a staging buffer.
  void wait_for_copies() override { check_result(activate_context().cuStreamSynchronize(nullptr), "copy to the GPU"); }

  void copy_to_host(void *to, Address from, std::size_t bytes) override {
    check_result(activate_context().cuMemcpyDtoH(to, from, bytes), "copy from the GPU");
  }

  Extent find_foreign_allocation(Address address) override {
    cuda::MemoryType type{};
    cuda::Pointer base = 0;
    std::size_t bytes = 0;
    bool is_found = activate_context().cuPointerGetAttribute(&type, cuda::PointerAttribute::memory_type, address) ==
                        Result::success &&
                    type == cuda::MemoryType::device &&
                    driver_.cuMemGetAddressRange(&base, &bytes, address) == Result::success;
    return is_found ? Extent{Address(base), bytes} : Extent{};
  }

  void release_cached_memory() override {
    std::lock_guard lock(memory_mutex_);
    release_free_list();
  }

  DeviceProperties query_properties() override {
    release_cached_memory();  // it counts as free
    char name[256] = "";
    int version = 0;
    std::size_t free_bytes = 0, total_bytes = 0;
    check_result(driver_.cuDeviceGetName(name, sizeof name - 1, device_), "query the GPU");
    check_result(driver_.cuDriverGetVersion(&version), "query the GPU");
    check_result(activate_context().cuMemGetInfo(&free_bytes, &total_bytes), "query the GPU");
    return {name, "NVIDIA", concat("CUDA ", version / 1000, '.', version % 1000 / 10), total_bytes, free_bytes};
  }

 private:
  struct Function {
    CUfunc_st *handle = nullptr;
    std::int64_t allowed_shared_bytes = 0;
  };

  void check_result(Result result, const char *action) const {
    if (result != Result::success) fail(concat("cannot ", action, ": ", driver_.describe_result(result)));
  }

  // The current context belongs to a thread, and another device or library may have changed it.
  const cuda::Driver &activate_context() const {
    check_result(driver_.cuCtxSetCurrent(context_), "use the GPU");
    return driver_;
  }

  void set_limits() {
    std::size_t default_heap_bytes = std::min(query_properties().memory_bytes / 8, max_default_heap_bytes);
    std::size_t heap_bytes = read_integer_setting("ACCFORGE_HEAP_BYTES", INT64_MAX).value_or(default_heap_bytes);
    std::size_t stack_bytes = read_integer_setting("ACCFORGE_STACK_BYTES", 512 << 10).value_or(default_stack_bytes);
    check_result(activate_context().cuCtxSetLimit(cuda::Limit::malloc_heap_size, heap_bytes),
                 "set the size of the GPU's heap (ACCFORGE_HEAP_BYTES)");
    check_result(activate_context().cuCtxSetLimit(cuda::Limit::stack_size, stack_bytes),
                 "set the size of a GPU thread's stack (ACCFORGE_STACK_BYTES)");
  }

  // A cubin is for one architecture. PTX also supports later ones: the driver compiles it.
  void load_module(const char *const *images) {
    Result result;
    do result = activate_context().cuModuleLoadData(&module_, *images);
    while (is_for_another_gpu(result) && *++images);
    if (result != Result::success)
      fail(concat("cannot load the kernels on the GPU: ", driver_.describe_result(result),
                  "; link the program with --gpu-arch=", query_architecture(),
                  ", and use a driver for CUDA 13 or later"));
  }

  void release_block(Address address) { check_result(activate_context().cuMemFree(address), "free GPU memory"); }

  void release_free_list() {
    for (const auto &[bytes, address] : std::exchange(free_list_, {})) release_block(address);
  }

  std::string query_architecture() const {
    auto query_attribute = [&](cuda::DeviceAttribute attribute) {
      int value = 0;
      check_result(driver_.cuDeviceGetAttribute(&value, attribute, device_), "query the GPU");
      return value;
    };
    return concat("sm_", query_attribute(cuda::DeviceAttribute::compute_capability_major),
                  query_attribute(cuda::DeviceAttribute::compute_capability_minor));
  }

  CUfunc_st *get_function(const Launch &launch) {
    std::lock_guard lock(functions_mutex_);
    Function &function = functions_[launch.kernel];
    if (!function.handle)
      check_result(activate_context().cuModuleGetFunction(&function.handle, module_, launch.kernel.c_str()),
                   "load the kernel");
    // A kernel must opt in to dynamic shared memory that brings its total above 48 KiB.
    if (launch.shared_bytes > function.allowed_shared_bytes) {
      check_result(activate_context().cuFuncSetAttribute(
                       function.handle, cuda::FunctionAttribute::max_dynamic_shared_size_bytes, launch.shared_bytes),
                   "give the kernel the shared memory that it needs");
      function.allowed_shared_bytes = launch.shared_bytes;
    }
    return function.handle;
  }

  void run_kernel(const Launch &launch) override {
    CUfunc_st *function = get_function(launch);
    // The parameters are laid out already, so the driver gets them as one buffer.
    std::size_t bytes = launch.parameters.size();
    void *buffer[] = {
        to_marker_pointer(cuda::LaunchParameter::buffer_pointer), const_cast<char *>(launch.parameters.data()),
        to_marker_pointer(cuda::LaunchParameter::buffer_size), &bytes, to_marker_pointer(cuda::LaunchParameter::end)};
    const auto &grid = launch.grid, &block = launch.block;
    Result result = activate_context().cuLaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                                      launch.shared_bytes, nullptr, nullptr, bytes ? buffer : nullptr);
    if (result == Result::success) result = driver_.cuStreamSynchronize(nullptr);
    if (result != Result::success)
      fail(concat("kernel '", launch.kernel, "' failed on the GPU: ", driver_.describe_result(result),
                  "; ACC_DEVICE_TYPE=emulator may show why"));
  }

  Extent find_global(const std::string &symbol) override {
    cuda::Pointer address = 0;
    std::size_t bytes = 0;
    Result result = activate_context().cuModuleGetGlobal(&address, &bytes, module_, symbol.c_str());
    if (result == Result::not_found) return {};
    check_result(result, "find a global on the GPU");
    return {Address(address), bytes};
  }

  const cuda::Driver &driver_ = cuda::get_driver();
  int device_ = 0;
  CUctx_st *context_ = nullptr;
  CUmod_st *module_ = nullptr;
  std::mutex functions_mutex_;
  std::map<std::string, Function> functions_;
  std::mutex memory_mutex_;  // guards `small_blocks_` and `free_list_`
  // Allocating takes longer than a small kernel does, so the small blocks that each launch needs are reused.
  std::map<Address, std::size_t> small_blocks_;
  std::multimap<std::size_t, Address> free_list_;
};

}  // namespace

std::unique_ptr<ProgramDevice> open_gpu(const EmbeddedProgram &program, int number) {
  return std::make_unique<GpuDevice>(program, number);
}

}  // namespace accforge
