// The library's routines for device memory and data (OpenACC 3.3, sections 3.2.16 to 3.2.30).
#include <vector>

#include "../include/accforge_runtime.h"
#include "call.h"

namespace accforge::library {
namespace {

using DataAction = void(int flags, void *base, long long bytes, long long queue, const char *name,
                        const char *location);

void enter_data(int flags, void *base, long long bytes, long long queue, const char *name, const char *location) {
  accforge_data_enter(flags, base, bytes, queue, name, location);
}

void apply_data_action(const LibraryCall &call, DataAction action, int flags, Argument data, Argument length,
                       Argument async) {
  long long queue = call.read_queue(async);
  action(flags, data->base, call.declare_section(data, length), queue, call.site.name, call.location());
}

void *check_device_address(const LibraryCall &call, void *address, long long bytes) {
  if (bytes > 0 && !(address && accforge_is_device_address(address)))
    call.fail_call("the device address is not in allocated device memory");
  return address;
}

void copy_to_device(const LibraryCall &call, void *to, Argument from, Argument length, Argument async) {
  long long bytes = call.read_byte_count(length);
  accforge_memcpy(check_device_address(call, to, bytes), call.get_contiguous_base(from, bytes), bytes,
                  call.read_queue(async), call.location());
}

void copy_from_device(const LibraryCall &call, Argument to, void *from, Argument length, Argument async) {
  long long bytes = call.read_byte_count(length);
  accforge_memcpy(call.get_contiguous_base(to, bytes), check_device_address(call, from, bytes), bytes,
                  call.read_queue(async), call.location());
}

void copy_on_device(const LibraryCall &call, void *to, void *from, Argument length, Argument async) {
  long long bytes = call.read_byte_count(length);
  accforge_memcpy(check_device_address(call, to, bytes), check_device_address(call, from, bytes), bytes,
                  call.read_queue(async), call.location());
}

void *get_device_copy(const LibraryCall &call, Argument data, long long bytes) {
  char *host = call.get_contiguous_base(data, bytes);
  if (!accforge_is_present(host, bytes)) call.fail_call("the data is not present on its device");
  return accforge_device_address(0, host, bytes, nullptr, call.location());
}

// The data passes through the host once the queue of the source is done, so the copy is complete on return.
void copy_between_devices(const LibraryCall &call, Argument to, Argument from, Argument length, Argument to_device,
                          Argument from_device, Argument async) {
  std::vector<char> staged(call.read_byte_count(length));
  if (staged.empty()) return;
  {
    DeviceScope source(call, from_device);
    accforge_wait(call.read_queue(async), ACCFORGE_SYNC, call.location());
    accforge_memcpy(staged.data(), get_device_copy(call, from, staged.size()), staged.size(), ACCFORGE_SYNC,
                    call.location());
  }
  DeviceScope target(call, to_device);
  accforge_memcpy(get_device_copy(call, to, staged.size()), staged.data(), staged.size(), ACCFORGE_SYNC,
                  call.location());
}

// flang passes a copy of the descriptor, so the address of the original comes from the call site.
void *get_pointer_variable(const LibraryCall &call) {
  if (!call.site.pointer_variable) call.fail_call("the argument must be a pointer or an allocatable, in a direct call");
  return call.site.pointer_variable;
}

void attach(const LibraryCall &call, Argument async) {
  accforge_attach(get_pointer_variable(call), call.site.pointer_variable_bytes, call.read_queue(async), call.site.name,
                  call.location());
}

void detach(const LibraryCall &call, int flags, Argument async) {
  accforge_detach(flags, get_pointer_variable(call), call.read_queue(async), call.site.name, call.location());
}

}  // namespace

extern "C" {

#define DATA_ROUTINE(name, action, flags)                                                               \
  void accforge_acc_##name(Argument data, Argument length) {                                            \
    apply_data_action(LibraryCall(__func__), action, flags, data, length, nullptr);                     \
  }                                                                                                     \
  void accforge_acc_##name##_async_bytes(Argument data, Argument length, Argument async) {              \
    apply_data_action(LibraryCall("accforge_acc_" #name "_async"), action, flags, data, length, async); \
  }                                                                                                     \
  void accforge_acc_##name##_async(Argument data, Argument async) {                                     \
    accforge_acc_##name##_async_bytes(data, nullptr, async);                                            \
  }
DATA_ROUTINE(copyin, enter_data, ACCFORGE_DYNAMIC | ACCFORGE_TO_DEVICE)
DATA_ROUTINE(create, enter_data, ACCFORGE_DYNAMIC)
DATA_ROUTINE(copyout, accforge_data_exit, ACCFORGE_DYNAMIC | ACCFORGE_TO_HOST)
DATA_ROUTINE(copyout_finalize, accforge_data_exit, ACCFORGE_DYNAMIC | ACCFORGE_TO_HOST | ACCFORGE_FINALIZE)
DATA_ROUTINE(delete, accforge_data_exit, ACCFORGE_DYNAMIC)
DATA_ROUTINE(delete_finalize, accforge_data_exit, ACCFORGE_DYNAMIC | ACCFORGE_FINALIZE)
DATA_ROUTINE(update_device, accforge_update, ACCFORGE_TO_DEVICE)
DATA_ROUTINE(update_self, accforge_update, ACCFORGE_TO_HOST)
#undef DATA_ROUTINE

int accforge_acc_is_present(Argument data, Argument length) {
  LibraryCall call(__func__);
  if (!data->base) return accforge_is_present(nullptr, length ? call.read_byte_count(length) : 0);
  return accforge_is_present(data->base, call.declare_section(data, length));
}

void *accforge_acc_deviceptr(Argument data) {
  LibraryCall call(__func__);
  if (!data->base || !accforge_is_present(data->base, 1)) return nullptr;
  return accforge_device_address(0, data->base, 1, call.site.name, call.location());
}

void *accforge_acc_hostptr(void *device) {
  LibraryCall call(__func__);
  return device ? accforge_host_address(device) : nullptr;
}

void *accforge_acc_malloc(Argument length) {
  LibraryCall call(__func__);
  return accforge_try_allocate(call.read_integer(length, "bytes"), call.location());
}

void accforge_acc_free(void *device) {
  LibraryCall call(__func__);
  if (!device) return;
  bool has_separate_memory = accforge_get_device_type() != acc_device_host;
  if (has_separate_memory && accforge_host_address(device)) call.fail_call("this memory is still mapped to host data");
  accforge_wait_all(ACCFORGE_SYNC, call.location());
  accforge_free(device, ACCFORGE_SYNC, call.location());
}

void accforge_acc_map_data(Argument data, void *device, Argument length) {
  LibraryCall call(__func__);
  long long bytes = call.read_byte_count(length);
  if (bytes == 0) call.fail_call("the length must not be 0");
  accforge_map(call.get_contiguous_base(data, bytes), check_device_address(call, device, bytes), bytes,
               call.location());
}

void accforge_acc_unmap_data(Argument data) {
  LibraryCall call(__func__);
  accforge_unmap(call.get_base_address(data), call.location());
}

void accforge_acc_memcpy_to_device(void *to, Argument from, Argument length) {
  copy_to_device(LibraryCall(__func__), to, from, length, nullptr);
}

void accforge_acc_memcpy_to_device_async(void *to, Argument from, Argument length, Argument async) {
  copy_to_device(LibraryCall(__func__), to, from, length, async);
}

void accforge_acc_memcpy_from_device(Argument to, void *from, Argument length) {
  copy_from_device(LibraryCall(__func__), to, from, length, nullptr);
}

void accforge_acc_memcpy_from_device_async(Argument to, void *from, Argument length, Argument async) {
  copy_from_device(LibraryCall(__func__), to, from, length, async);
}

void accforge_acc_memcpy_device(void *to, void *from, Argument length) {
  copy_on_device(LibraryCall(__func__), to, from, length, nullptr);
}

void accforge_acc_memcpy_device_async(void *to, void *from, Argument length, Argument async) {
  copy_on_device(LibraryCall(__func__), to, from, length, async);
}

void accforge_acc_memcpy_d2d(Argument to, Argument from, Argument length, Argument to_device, Argument from_device) {
  copy_between_devices(LibraryCall(__func__), to, from, length, to_device, from_device, nullptr);
}

void accforge_acc_memcpy_d2d_async(Argument to, Argument from, Argument length, Argument to_device,
                                   Argument from_device, Argument async) {
  copy_between_devices(LibraryCall(__func__), to, from, length, to_device, from_device, async);
}

void accforge_acc_attach(Argument) { attach(LibraryCall(__func__), nullptr); }

void accforge_acc_attach_async(Argument, Argument async) { attach(LibraryCall(__func__), async); }

void accforge_acc_detach(Argument) { detach(LibraryCall(__func__), 0, nullptr); }

void accforge_acc_detach_async(Argument, Argument async) { detach(LibraryCall(__func__), 0, async); }

void accforge_acc_detach_finalize(Argument) { detach(LibraryCall(__func__), ACCFORGE_FINALIZE, nullptr); }

void accforge_acc_detach_finalize_async(Argument, Argument async) {
  detach(LibraryCall(__func__), ACCFORGE_FINALIZE, async);
}

}  // extern "C"

}  // namespace accforge::library
