#include "runtime.h"

#include <set>
#include <utility>

#include "../common/per_thread.h"
#include "../common/report.h"
#include "../include/accforge_runtime.h"
#include "launcher.h"
#include "present_table.h"

namespace accforge {

struct Runtime {
  DeviceLink link;
  PresentTable table{link};
  ProgramMemory memory{link};
  Launcher launcher{link, memory};
  std::set<Address> acc_malloc_addresses = {};
};

namespace {

// Locks a runtime, by default that of the calling thread's current device, and sets the source location for errors.
class LockedRuntime {
 public:
  explicit LockedRuntime(const char *location = current_location) : LockedRuntime(get_current_runtime(), location) {}
  explicit LockedRuntime(Runtime &runtime, const char *location = current_location)
      : location_scope_(location), runtime_(runtime), lock_(runtime.link.mutex) {}
  Runtime *operator->() const { return &runtime_; }

 private:
  LocationScope location_scope_;
  Runtime &runtime_;
  std::lock_guard<std::mutex> lock_;
};

std::vector<Dimension> &get_pending_dimensions() { return get_thread_instance<std::vector<Dimension>>(); }

Section take_section(const void *base, long long bytes, const char *name) {
  return {base, bytes, std::exchange(get_pending_dimensions(), {}), name};
}

std::size_t check_size(long long bytes) {
  if (bytes < 0) fail(concat("the size ", bytes, " is negative"));
  return bytes;
}

std::string get_low_bytes(long long bits, int bytes) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
  if (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8)
    fail(concat("no integer has ", bytes, " bytes"), FailureKind::internal);
  return {reinterpret_cast<const char *>(&bits), std::size_t(bytes)};
}

// Returns 0 if the variable has no global of its own on the device.
Address find_device_global(const LockedRuntime &runtime, const Section &section, const char *module,
                           const char *symbol) {
  if (Device &device = runtime->link.device(); device.shares_memory()) {
    device.share_global(symbol, section.base());
    return 0;
  }
  Extent global = runtime->link.get_global(module, symbol);
  if (!global.begin) return 0;
  if (std::size_t bytes = section.span().bytes; global.bytes < bytes)
    fail(concat(section.label(), " has ", bytes, " bytes on the host, but ", global.bytes, " on the device"));
  return global.begin;
}

}  // namespace

Runtime &create_runtime(Device &device, RuntimeOptions options) { return *new Runtime{{device, options}}; }

void finish_runtime(Runtime &runtime) { LockedRuntime(runtime)->link.finish(); }

void shut_down_runtime(Runtime &unlocked_runtime) {
  LockedRuntime runtime(unlocked_runtime);
  runtime->link.finish();
  runtime->table.remove_non_global_mappings();
  for (Address address : std::exchange(runtime->acc_malloc_addresses, {})) runtime->link.free(address, ACCFORGE_SYNC);
  runtime->link.device().release_cached_memory();
}

}  // namespace accforge

using namespace accforge;

void accforge_dimension(long long first, long long count, long long byte_stride) {
  get_pending_dimensions().push_back({first, count, byte_stride});
}

void accforge_wait(long long queue, long long waiter, const char *location) {
  LockedRuntime runtime(location);
  runtime->link.queues.wait(queue, resolve_queue(waiter));
}

void accforge_wait_all(long long waiter, const char *location) {
  LockedRuntime runtime(location);
  runtime->link.queues.wait_all(resolve_queue(waiter));
}

// Deferred work runs only at a wait, so polling must act as a wait.
int accforge_test(long long queue) {
  LockedRuntime()->link.queues.wait(queue, ACCFORGE_SYNC);
  return true;
}

int accforge_test_all() {
  LockedRuntime()->link.queues.wait_all(ACCFORGE_SYNC);
  return true;
}

void *accforge_data_enter(int flags, void *base, long long bytes, long long queue, const char *name,
                          const char *location) {
  LockedRuntime runtime(location);
  return to_pointer(runtime->table.enter(flags, take_section(base, bytes, name), resolve_queue(queue)));
}

void accforge_data_exit(int flags, void *base, long long bytes, long long queue, const char *name,
                        const char *location) {
  LockedRuntime runtime(location);
  runtime->table.exit(flags, take_section(base, bytes, name), resolve_queue(queue));
}

void accforge_forget(void *host, long long bytes, const char *location) {
  LockedRuntime runtime(location);
  runtime->table.remove_overlapping({to_address(host), std::size_t(std::max(bytes, 0LL))});
}

void accforge_update(int flags, void *base, long long bytes, long long queue, const char *name, const char *location) {
  LockedRuntime runtime(location);
  runtime->table.update(flags, take_section(base, bytes, name), resolve_queue(queue));
}

void *accforge_device_address(int flags, void *base, long long bytes, const char *name, const char *location) {
  LockedRuntime runtime(location);
  return to_pointer(runtime->table.get_device_address(flags, take_section(base, bytes, name)));
}

int accforge_is_present(void *base, long long bytes) {
  return LockedRuntime()->table.is_present(take_section(base, bytes, nullptr));
}

void *accforge_host_address(void *device) {
  return to_pointer(LockedRuntime()->table.get_host_address(to_address(device)));
}

void accforge_attach(void *pointer_variable, long long bytes, long long queue, const char *name, const char *location) {
  LockedRuntime runtime(location);
  runtime->table.attach({pointer_variable, bytes, {}, name}, queue);
}

void accforge_detach(int flags, void *pointer_variable, long long queue, const char *, const char *location) {
  LockedRuntime runtime(location);
  runtime->table.detach(flags, to_address(pointer_variable), queue);
}

void accforge_declare_global(int flags, void *host, long long bytes, const char *module, const char *symbol,
                             const char *name, const char *location) {
  LockedRuntime runtime(location);
  Section section(host, bytes, {}, name);
  Address global = find_device_global(runtime, section, module, symbol);
  // Several units may declare one variable.
  if (runtime->table.is_present(section) && (!global || runtime->table.get_device_address(0, section) == global))
    return;
  if (!global) global = runtime->link.allocate(section.span().bytes, section.label());
  runtime->table.bind(section, global, PresentTable::Origin::declared_global);
  if (flags & ACCFORGE_TO_DEVICE) runtime->table.update(flags, section, ACCFORGE_SYNC);
}

void accforge_link_global(void *host, long long bytes, const char *module, const char *symbol, const char *name,
                          const char *location) {
  LockedRuntime runtime(location);
  Section section(host, bytes, {}, name);
  if (Address global = find_device_global(runtime, section, module, symbol))
    runtime->table.reserve(section.span(), global);
}

void accforge_link_pointer(void *pointer_variable, long long bytes, const char *module, const char *symbol,
                           const char *name, const char *location) {
  accforge_declare_global(ACCFORGE_TO_DEVICE, pointer_variable, bytes, module, symbol, name, location);
  LockedRuntime runtime(location);
  runtime->table.link_pointer({pointer_variable, bytes, {}, name});
}

void accforge_merge_sections(void *base, long long bytes, const char *name, const char *location) {
  LockedRuntime runtime(location);
  runtime->table.merge_sections(take_section(base, bytes, name));
}

void accforge_map(void *host, void *device, long long bytes, const char *location) {
  LockedRuntime runtime(location);
  if (runtime->link.device().shares_memory()) return;
  if (!runtime->link.find_allocation(to_address(device)).contains(to_address(device), check_size(bytes)))
    fail(concat("acc_map_data needs ", bytes, " bytes of allocated device memory"));
  runtime->table.bind({host, bytes, {}, nullptr}, to_address(device), PresentTable::Origin::mapped_by_user);
}

void accforge_unmap(void *host, const char *location) {
  LockedRuntime runtime(location);
  runtime->table.unbind(to_address(host));
}

void *accforge_private_copy(void *base, long long bytes, long long queue, const char *name, const char *location) {
  LockedRuntime runtime(location);
  return to_pointer(runtime->launcher.create_private_copy(take_section(base, bytes, name), resolve_queue(queue)));
}

void accforge_argument_integer(long long value, int bytes) {
  Launcher::add_bytes(get_low_bytes(value, bytes).data(), bytes, bytes);
}

void accforge_argument_f32(float value) { Launcher::add(value); }

void accforge_argument_f64(double value) { Launcher::add(value); }

void accforge_argument_bytes(const void *value, long long bytes, long long alignment) {
  Launcher::add_bytes(value, check_size(bytes), std::max(alignment, 1LL));
}

void accforge_argument_pointer(void *pointer) { LockedRuntime()->launcher.add_pointer(to_address(pointer)); }

void accforge_argument_read_only(void *pointer, long long bytes) {
  LockedRuntime()->launcher.add_read_only({to_address(pointer), std::size_t(bytes)});
}

void accforge_argument_present(int flags, void *base, long long bytes, const char *name, const char *location) {
  Launcher::add(accforge_device_address(flags | ACCFORGE_KERNEL_ARGUMENT, base, bytes, name, location));
}

void accforge_launch(const char *module, const char *kernel, long long grid_x, long long grid_y, long long grid_z,
                     long long block_x, long long block_y, long long block_z, long long shared_bytes, long long queue,
                     const char *location) {
  LockedRuntime runtime(location);
  runtime->table.prepare_launch(queue);
  runtime->launcher.launch({module, kernel, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, {}},
                           queue);
  runtime->table.finish_launch(queue);
}

void *accforge_allocate(long long bytes, const char *name, const char *location) {
  LockedRuntime runtime(location);
  return to_pointer(runtime->link.allocate(check_size(bytes), format_label(name)));
}

void *accforge_try_allocate(long long bytes, const char *location) {
  LockedRuntime runtime(location);
  Address address = bytes > 0 ? runtime->link.try_allocate(bytes, format_label(nullptr)) : 0;
  if (address) runtime->acc_malloc_addresses.insert(address);
  return to_pointer(address);
}

void *accforge_allocate_shared(long long bytes, const char *name, const char *location) {
  LockedRuntime runtime(location);
  return to_pointer(runtime->memory.allocate_shared(check_size(bytes), format_label(name)));
}

void accforge_free(void *pointer, long long queue, const char *location) {
  LockedRuntime runtime(location);
  runtime->acc_malloc_addresses.erase(to_address(pointer));
  runtime->memory.free(to_address(pointer), queue);
}

int accforge_is_device_address(void *address) {
  LockedRuntime runtime;
  return runtime->link.device().shares_memory() || runtime->link.find_allocation(to_address(address)).begin;
}

void accforge_memcpy(void *to, const void *from, long long bytes, long long queue, const char *location) {
  LockedRuntime runtime(location);
  runtime->memory.copy(to_address(to), to_address(from), check_size(bytes), queue);
}

void accforge_memset(void *to, long long bits, int element_bytes, long long count, long long queue,
                     const char *location) {
  LockedRuntime runtime(location);
  runtime->memory.fill({to_address(to), check_size(count) * element_bytes}, get_low_bytes(bits, element_bytes), queue);
}

void accforge_host_register(void *host, long long bytes, const char *name, const char *location) {
  LockedRuntime runtime(location);
  runtime->memory.register_host({to_address(host), check_size(bytes)}, format_label(name));
}

void accforge_host_unregister(void *host, const char *location) {
  LockedRuntime runtime(location);
  runtime->memory.unregister_host(to_address(host), ACCFORGE_SYNC);
}

void accforge_set_default_async(long long queue, const char *location) {
  LocationScope location_scope(location);
  set_default_queue(queue);
}

long long accforge_get_default_async() { return resolve_queue(ACCFORGE_ASYNC_DEFAULT); }

void accforge_fail(const char *message, const char *location) {
  LocationScope location_scope(location);
  fail(message);
}
