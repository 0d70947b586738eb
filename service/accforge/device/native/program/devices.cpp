// Device selection in an executable: start-up, and the device calls of accforge_runtime.h (OpenACC 3.3, 2.3 and 3.2).

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>
#include <utility>

#include "../common/report.h"
#include "../include/accforge_runtime.h"
#include "../runtime/device_numbers.h"
#include "../runtime/runtime.h"
#include "cpu_devices.h"
#include "cuda_driver.h"
#include "gpu_device.h"
#include "settings.h"

namespace accforge {
namespace {

enum DeviceKind { host, emulator, nvidia };
constexpr const char *kind_names[] = {"host", "emulator", "nvidia"};

int count_devices(DeviceKind kind) { return kind == nvidia ? cuda::get_driver().device_count : 1; }

std::optional<DeviceKind> read_requested_kind() {
  std::string name = read_setting("ACC_DEVICE_TYPE");
  if (name.empty()) return std::nullopt;
  for (DeviceKind kind : {host, emulator, nvidia})
    if (name == kind_names[kind]) return kind;
  fail_invalid_setting("ACC_DEVICE_TYPE", "nvidia, emulator or host");
}

struct DeviceId {
  DeviceKind kind;
  int number;

  bool operator<(const DeviceId &other) const { return std::pair(kind, number) < std::pair(other.kind, other.number); }
};

struct DeviceState {
  DeviceId id;
  std::once_flag open_flag;
  std::atomic<bool> is_open = false;
  std::unique_ptr<ProgramDevice> device;
  Runtime *runtime = nullptr;
};

// The calling thread's internal control variables (OpenACC 3.3, 2.3). Empty means the program's default.
thread_local DeviceState *current_device = nullptr;
thread_local std::optional<int> selected_numbers[std::size(kind_names)];

class DeviceRegistry {
 public:
  DeviceRegistry(const EmbeddedProgram &program, DeviceId default_id) : program_(program), default_(default_id) {
    options_.is_linked_late = true;
    options_.prints_notifications = read_integer_setting("ACCFORGE_NOTIFY", 1).value_or(0);
  }

  DeviceState &get_current() { return current_device ? *current_device : *(current_device = &open_device(default_)); }
  int get_default_number(DeviceKind kind) const { return kind == default_.kind ? default_.number : 0; }
  int get_selected_number(DeviceKind kind) const { return selected_numbers[kind].value_or(get_default_number(kind)); }
  // The emulator replaces the GPUs in a program that starts on it.
  DeviceKind get_accelerator_kind() const { return default_.kind == emulator ? emulator : nvidia; }

  std::optional<DeviceKind> find_kind(int type) {
    switch (type) {
      case acc_device_default: return default_.kind;
      case acc_device_host: return host;
      case acc_device_not_host:
      case acc_device_nvidia: return get_accelerator_kind();
      case acc_device_current: return get_current().id.kind;
      default: return std::nullopt;
    }
  }

  // Fails unless the machine has a device of `type`.
  DeviceKind require_kind(int type) {
    std::optional<DeviceKind> kind = find_kind(type);
    if (!kind) fail(concat(type, " is not a device type that can be used"));
    if (count_devices(*kind) == 0) fail("there is no nvidia device: " + cuda::get_driver().unavailable_reason);
    return *kind;
  }

  DeviceId require_device(int type, long long number) {
    DeviceKind kind = require_kind(type);
    if (int count = count_devices(kind); number < 0 || number >= count)
      fail(concat("there is no ", kind_names[kind], " device ", number, ": there ", count == 1 ? "is " : "are ", count,
                  ", numbered from 0"));
    return {kind, int(number)};
  }

  // The device of a property query, or null if it does not exist.
  ProgramDevice *find_queried_device(int type, long long number) {
    if (type == acc_device_current) return get_current().device.get();
    std::optional<DeviceKind> kind = find_kind(type);
    return kind && number >= 0 && number < count_devices(*kind) ? open_device({*kind, int(number)}).device.get()
                                                                : nullptr;
  }

  void select_device(int type, long long number) {
    current_device = &open_device(require_device(type, number));
    selected_numbers[current_device->id.kind] = number;
  }

  std::vector<DeviceState *> list_open_devices() {
    std::lock_guard lock(mutex_);
    std::vector<DeviceState *> open_devices;
    for (auto &[id, state] : states_)
      if (state.is_open) open_devices.push_back(&state);
    return open_devices;
  }

 private:
  DeviceState &get_state(DeviceId id) {
    std::lock_guard lock(mutex_);
    return states_[id];
  }

  // Opening a GPU is slow, so only the threads that need this device wait for it.
  DeviceState &open_device(DeviceId id) {
    DeviceState &state = get_state(id);
    std::call_once(state.open_flag, [&] {
      state.id = id;
      state.device = id.kind == host       ? open_host(program_)
                     : id.kind == emulator ? open_emulator(program_, seed_)
                                           : open_gpu(program_, id.number);
      RuntimeOptions options = options_;
      options.defers_async = id.kind == emulator && seed_;
      state.runtime = &create_runtime(*state.device, options);
      DeviceState *previous_device = std::exchange(current_device, &state);
      for (auto *start = program_.starts; *start; ++start) (*start)();
      current_device = previous_device;
      state.is_open = true;
    });
    return state;
  }

  const EmbeddedProgram &program_;
  RuntimeOptions options_;
  const std::optional<std::uint64_t> seed_ = read_integer_setting("ACCFORGE_SEED", UINT64_MAX);
  const DeviceId default_;
  std::mutex mutex_;  // guards `states_`
  std::map<DeviceId, DeviceState> states_;
};

// Never destroyed, so that the program's exit handlers can still use a device.
DeviceRegistry *devices = nullptr;

void print_selected_device(const DeviceState &state) {
  if (state.id.kind == nvidia)
    std::fprintf(stderr, "accforge: running on GPU %d, %s\n", state.id.number,
                 state.device->query_properties().name.c_str());
  else
    std::fprintf(stderr, "accforge: running on the host, because %s\n", cuda::get_driver().unavailable_reason.c_str());
}

template <class Predicate> void shut_down_devices(Predicate matches) {
  for (DeviceState *state : devices->list_open_devices())
    if (matches(state->id)) shut_down_runtime(*state->runtime);
}

// Returns a copy that lives until the process ends.
const char *intern_string(const std::string &value) {
  static std::mutex mutex;
  static auto &strings = *new std::set<std::string>;
  std::lock_guard lock(mutex);
  return strings.insert(value).first->c_str();
}

}  // namespace

Runtime &get_current_runtime() { return *devices->get_current().runtime; }

void start_program(const EmbeddedProgram &program) {
  flush_program_output = flush_all_output;
  std::optional<DeviceKind> requested_kind = read_requested_kind();
  int number = read_integer_setting("ACC_DEVICE_NUM", INT_MAX).value_or(0);
  devices = new DeviceRegistry(program, {requested_kind          ? *requested_kind
                                         : count_devices(nvidia) ? nvidia
                                                                 : host,
                                         number});
  devices->select_device(acc_device_default, number);
  std::atexit([] {
    for (DeviceState *state : devices->list_open_devices()) finish_runtime(*state->runtime);
  });
  if (!requested_kind) print_selected_device(devices->get_current());
}

}  // namespace accforge

using namespace accforge;

int accforge_device_count(int type) {
  std::optional<DeviceKind> kind = devices->find_kind(type);
  return kind ? count_devices(*kind) : 0;
}

int accforge_get_device_type() { return devices->get_current().id.kind == host ? acc_device_host : acc_device_nvidia; }

int accforge_get_device_number(int type) {
  return accforge_device_count(type) ? devices->get_selected_number(*devices->find_kind(type)) : -1;
}

void accforge_set_device(int type, long long number, const char *location) {
  LocationScope location_scope(location);
  devices->select_device(type, number < 0 ? devices->get_selected_number(devices->require_kind(type)) : number);
}

void accforge_select_device(int type, long long number, const char *location) {
  LocationScope location_scope(location);
  if (type == acc_device_none) {
    // The host is always device 0, so the number is the accelerator's even while the host is current.
    DeviceKind accelerator = devices->get_accelerator_kind();
    if (devices->get_current().id.kind == host && (number <= 0 || number < count_devices(accelerator))) {
      selected_numbers[accelerator] = number < 0 ? devices->get_default_number(accelerator) : number;
      return;
    }
    type = acc_device_current;
  }
  devices->select_device(type, number < 0 ? devices->get_default_number(devices->require_kind(type)) : number);
}

void accforge_set_device_number(long long number, const char *location) {
  LocationScope location_scope(location);
  devices->select_device(acc_device_current, number);
}

void accforge_init(const char *location) {
  LocationScope location_scope(location);
  devices->get_current();
}

void accforge_shutdown_device(int type, long long number, const char *location) {
  LocationScope location_scope(location);
  DeviceId target = devices->require_device(type, number);
  shut_down_devices([&](DeviceId id) { return id.kind == target.kind && id.number == target.number; });
}

void accforge_shutdown_device_type(int type, const char *location) {
  LocationScope location_scope(location);
  shut_down_devices([kind = devices->require_kind(type)](DeviceId id) { return id.kind == kind; });
}

void accforge_shutdown(const char *location) {
  LocationScope location_scope(location);
  shut_down_devices([](DeviceId) { return true; });
}

long long accforge_device_property(int type, long long number, int property, const char *location) {
  LocationScope location_scope(location);
  ProgramDevice *device = devices->find_queried_device(type, number);
  if (!device) return 0;
  switch (property) {
    case acc_property_memory: return device->query_properties().memory_bytes;
    case acc_property_free_memory: return device->query_properties().free_bytes;
    case acc_property_shared_memory_support: return device->shares_memory();
    default: return 0;
  }
}

const char *accforge_device_text(int type, long long number, int property, const char *location) {
  LocationScope location_scope(location);
  ProgramDevice *device = devices->find_queried_device(type, number);
  if (!device) return nullptr;
  switch (property) {
    case acc_property_name: return intern_string(device->query_properties().name);
    case acc_property_vendor: return intern_string(device->query_properties().vendor);
    case acc_property_driver: return intern_string(device->query_properties().driver);
    default: return nullptr;
  }
}
