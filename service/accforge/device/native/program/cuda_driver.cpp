#include "cuda_driver.h"

#include <dlfcn.h>

#include "../common/report.h"

namespace accforge::cuda {
namespace {

// Returns an error message, or an empty string on success.
std::string start_driver(Driver &loaded) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) return concat("the NVIDIA driver cannot be loaded: ", dlerror());
#define ACCFORGE_LOAD(name, symbol, ...)                                          \
  loaded.name = reinterpret_cast<decltype(loaded.name)>(dlsym(library, #symbol)); \
  if (!loaded.name) return "the NVIDIA driver lacks " #symbol;
  ACCFORGE_CUDA_FUNCTIONS(ACCFORGE_LOAD)
#undef ACCFORGE_LOAD

  int count = 0;
  Result result = loaded.cuInit(0);
  if (result == Result::success) result = loaded.cuDeviceGetCount(&count);
  if (result != Result::success) return "the NVIDIA driver does not start: " + loaded.describe_result(result);
  loaded.device_count = count;
  return count ? "" : "the NVIDIA driver finds no GPU";
}

}  // namespace

// The toolkit's stub library returns an error even from these two calls.
std::string Driver::describe_result(Result result) const {
  const char *name = nullptr, *description = nullptr;
  if (cuGetErrorName(result, &name) == Result::success && cuGetErrorString(result, &description) == Result::success)
    return concat(description, " (", name, ")");
  return result == Result::stub_library ? "it is the toolkit's stub library" : concat("CUDA error ", unsigned(result));
}

const Driver &get_driver() {
  static const Driver &instance = *[] {
    auto *loaded = new Driver;
    loaded->unavailable_reason = start_driver(*loaded);
    return loaded;
  }();
  return instance;
}

}  // namespace accforge::cuda
