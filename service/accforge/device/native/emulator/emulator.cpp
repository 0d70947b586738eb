#include "emulator.h"

#include <cxxabi.h>

#include <chrono>
#include <cstring>
#include <utility>

#include "../common/report.h"

namespace accforge {
namespace {

constexpr const char *dynamic_shared_symbol = "accforge_dynamic_shared";

// Returns the unqualified name, without the declaring function.
std::string demangle_variable_name(const std::string &symbol) {
  if (symbol.compare(0, 2, "_Z")) return symbol;
  std::unique_ptr<char, void (*)(void *)> demangled(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  if (!demangled) return symbol;
  const char *colon = std::strrchr(demangled.get(), ':');
  return colon ? colon + 1 : demangled.get();
}

// A function's static variable is mangled as _ZZ, the length of the function's name, and that name.
std::string find_declaring_kernel(const Image &image, const std::string &symbol) {
  if (symbol.compare(0, 3, "_ZZ")) return "";
  char *name = nullptr;
  std::size_t length = std::strtoul(symbol.c_str() + 3, &name, 10);
  std::string function = std::string(name).substr(0, length);
  return image.find_symbol(kernel_entry_prefix + function) ? function : "";
}

}  // namespace

Emulator::Emulator(std::size_t memory_bytes, std::optional<std::uint64_t> seed) : memory_(memory_bytes), grid_(seed) {}

void Emulator::add_module(const std::string &name, Image image) {
  image.initialize();
  auto *get_dynamic_shared = image.get_function<void *()>("accforge_shared_anchor");
  Address dynamic_shared_offset = image.require_symbol(dynamic_shared_symbol).extent.begin;
  std::vector<SharedVariable> static_shared;
  for (const Image::Symbol &symbol : image.symbols()) {
    if (symbol.extent.bytes == 0 || symbol.name == dynamic_shared_symbol) continue;
    if (symbol.kind == Image::Symbol::object) {
      memory_.add_static(symbol.extent, concat("the global '", demangle_variable_name(symbol.name), "'"));
    } else if (symbol.kind == Image::Symbol::thread_local_object) {
      static_shared.push_back({{symbol.extent.begin - dynamic_shared_offset, symbol.extent.bytes},
                               concat("the shared variable '", demangle_variable_name(symbol.name), "'"),
                               find_declaring_kernel(image, symbol.name)});
    }
  }
  modules_.emplace(name, Module{std::move(image), std::move(static_shared), get_dynamic_shared});
}

// Shared memory is the image's thread-local storage, so its address depends on the host thread that launches.
void Emulator::relocate_shared_memory(Module &module) {
  Address new_base = to_address(module.get_dynamic_shared());
  Address old_base = std::exchange(module.dynamic_shared, new_base);
  if (old_base == new_base) return;
  if (old_base) {
    memory_.remove_static(old_base);
    for (const SharedVariable &variable : module.static_shared) memory_.remove_static(old_base + variable.extent.begin);
  }
  for (const SharedVariable &variable : module.static_shared)
    memory_.add_static({new_base + variable.extent.begin, variable.extent.bytes}, variable.label);
}

Emulator::Module &Emulator::get_module(const std::string &name) {
  auto found = modules_.find(name);
  if (found == modules_.end()) fail(concat("there is no device module '", name, "'"));
  return found->second;
}

Extent Emulator::get_global(const std::string &module, const std::string &symbol) {
  const Image::Symbol *found = get_module(module).image.find_symbol(symbol);
  return found && found->kind == Image::Symbol::object ? found->extent : Extent{};
}

Address Emulator::allocate(std::size_t bytes, const std::string &name) {
  Address address = memory_.allocate(bytes, name);
  if (!address) return 0;
  DeviceMemory::AccessScope access_scope(memory_, {address, bytes});
  poison_memory({address, bytes});
  return address;
}

void Emulator::free(Address address) {
  if (!memory_.free(address)) fail("this pointer is not a live device allocation");
}

void Emulator::check_copy(Address address, std::size_t bytes) {
  if (!memory_.is_valid_access(address, bytes)) fail(memory_.describe_invalid_access(address, bytes));
}

void Emulator::copy_to_device(Address to, const void *from, std::size_t bytes) {
  check_copy(to, bytes);
  DeviceMemory::AccessScope access_scope(memory_, {to, bytes});
  std::memcpy(to_pointer(to), from, bytes);
}

void Emulator::copy_to_host(void *to, Address from, std::size_t bytes) {
  check_copy(from, bytes);
  DeviceMemory::AccessScope access_scope(memory_, {from, bytes});
  std::memcpy(to, to_pointer(from), bytes);
}

double Emulator::launch(const Launch &launch) {
  check_launch_limits(launch);
  Module &module = get_module(launch.module);
  relocate_shared_memory(module);
  const KernelEntry &kernel = get_kernel_entry(launch, module.image);
  std::vector<Extent> shared_memory = get_shared_memory_extents(launch, module);

  auto start = std::chrono::steady_clock::now();
  DeviceMemory::AccessScope access_scope(memory_);
  memory_.add_static(shared_memory.front(), "dynamic shared memory");
  read_only_.clear();
  running_ = this;
  launch_ = &launch;
  describe_running_thread = describe_thread;
  grid_.run(kernel, launch, shared_memory);
  describe_running_thread = nullptr;
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Excludes the variables of the module's other kernels. The kernel's callees are unknown here, so only
// its own variables count towards the limits.
std::vector<Extent> Emulator::get_shared_memory_extents(const Launch &launch, const Module &module) {
  constexpr std::size_t max_static_bytes = 48 * 1024;
  std::vector<Extent> variables{{module.dynamic_shared, std::size_t(launch.shared_bytes)}};
  std::size_t static_bytes = 0;
  for (const SharedVariable &variable : module.static_shared) {
    if (variable.kernel == launch.kernel) static_bytes += variable.extent.bytes;
    if (variable.kernel == launch.kernel || variable.kernel.empty())
      variables.push_back({module.dynamic_shared + variable.extent.begin, variable.extent.bytes});
  }
  if (static_bytes > max_static_bytes || static_bytes + launch.shared_bytes > max_shared_bytes)
    fail(concat("cannot launch kernel '", launch.kernel, "': it has ", static_bytes, " bytes of static and ",
                launch.shared_bytes, " of dynamic shared memory, and the limits are ", max_static_bytes, " static and ",
                max_shared_bytes, " in all"));
  return variables;
}

std::string Emulator::describe_thread() {
  auto format_dim3 = [](Dim3 position) { return concat('(', position.x, ", ", position.y, ", ", position.z, ')'); };
  return concat(" (kernel '", running_->launch_->kernel, "', block ", format_dim3(accforge_position.block), ", thread ",
                format_dim3(accforge_position.thread), ")");
}

inline void Emulator::check_address(Address address, std::size_t bytes, std::size_t alignment, const char *file,
                                    int line) {
  Scheduler &scheduler = grid_.running().scheduler;
  if (!scheduler.current().fiber->stack().contains(address, bytes) && bytes) {
    scheduler.maybe_preempt();
    if (!memory_.is_valid_access(address, bytes))
      fail_at_line(scheduler.is_on_any_stack(address) ? "a pointer to another thread's local memory is used"
                                                      : memory_.describe_invalid_access(address, bytes),
                   file, line);
  }
  if (address & (alignment - 1))
    fail_at_line(concat("misaligned access: it needs a multiple of ", alignment), file, line);
}

inline void Emulator::check_access(Address address, std::size_t bytes, std::size_t alignment, const char *file,
                                   int line) {
  check_address(address, bytes, alignment, file, line);
  read_only_.snapshot_before_access(address);
}

inline void Emulator::check_read_only(Address address, std::size_t bytes, std::size_t alignment, const char *file,
                                      int line) {
  check_address(address, bytes, alignment, file, line);
  if (bytes && !is_local(address) && !read_only_.is_unchanged(address, bytes, memory_))
    fail_at_line("read-only data has been written through another name, so a GPU may read an old value: "
                 "arguments may overlap only if they are TARGET or POINTER",
                 file, line);
}

void Emulator::check_atomic(Address address, std::size_t bytes, const char *file, int line) {
  if (is_local(address))
    fail_at_line("an atomic operation on a thread's local memory, which a GPU does not allow", file, line);
  // An atomic on a narrow value uses the word around it, which may extend past either end of the variable.
  if (address % bytes == 0 && memory_.is_valid_access(address + bytes - 1, 1))
    grid_.running().scheduler.maybe_preempt();
  else
    check_address(address, 1, bytes, file, line);
  read_only_.snapshot_before_access(address);
}

Address Emulator::allocate_on_heap(std::size_t bytes, const char *file, int line) {
  Address address = memory_.allocate(bytes, "the allocation from line " + std::to_string(line));
  if (!address)
    fail_at_line(concat("out of device memory: cannot allocate ", bytes, " bytes"), file, line, FailureKind::limit);
  poison_memory({address, bytes});
  return address;
}

void Emulator::free_on_heap(Address address, const char *file, int line) {
  if (address && !memory_.free(address)) fail_at_line("this pointer is not a live device allocation", file, line);
}

}  // namespace accforge

using accforge::to_address;
using accforge::Emulator;

void accforge_check_access(const volatile void *address, unsigned long bytes, unsigned long alignment, const char *file,
                           int line) {
  Emulator::running().check_access(to_address(address), bytes, alignment, file, line);
}

void accforge_check_read_only(const void *address, unsigned long bytes, unsigned long alignment, const char *file,
                              int line) {
  Emulator::running().check_read_only(to_address(address), bytes, alignment, file, line);
}

bool accforge_is_local(const void *address) { return Emulator::running().is_local(to_address(address)); }

void accforge_check_atomic(const void *address, unsigned long bytes, const char *file, int line) {
  Emulator::running().check_atomic(to_address(address), bytes, file, line);
}

void *accforge_device_malloc(unsigned long bytes, const char *file, int line) {
  return accforge::to_pointer(Emulator::running().allocate_on_heap(bytes, file, line));
}

void accforge_device_free(void *pointer, const char *file, int line) {
  Emulator::running().free_on_heap(to_address(pointer), file, line);
}
