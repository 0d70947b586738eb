// The library's routines for activity queues (OpenACC 3.3, sections 3.2.9 to 3.2.14).
#include "../include/accforge_runtime.h"
#include "call.h"

namespace accforge::library {
namespace {

// Each argument may be absent: the defaults are all queues, the host as the waiter, and the current device.
// A queue cannot wait for a queue of another device, so with a device number the host does.
void wait_for_queues(const LibraryCall &call, Argument awaited, Argument async, Argument device) {
  long long waiter = call.read_queue(async);
  if (device) waiter = ACCFORGE_SYNC;
  DeviceScope device_scope(call, device);
  if (awaited) accforge_wait(call.read_queue(awaited), waiter, call.location());
  else accforge_wait_all(waiter, call.location());
}

int is_complete(const LibraryCall &call, Argument awaited, Argument device) {
  DeviceScope device_scope(call, device);
  return awaited ? accforge_test(call.read_queue(awaited)) : accforge_test_all();
}

// The 1-based index of a queue that is complete, or -1 if every entry is acc_async_sync.
int wait_for_any(const LibraryCall &call, Argument count, const int *queues, Argument device) {
  long long queue_count = call.read_integer(count, "count");
  if (queue_count < 0) call.fail_call("count ", queue_count, " is negative");
  DeviceScope device_scope(call, device);
  int first_busy = -1;
  for (int index = 0; index < queue_count; ++index) {
    if (queues[index] == ACCFORGE_SYNC) continue;
    if (accforge_test(queues[index])) return index + 1;
    if (first_busy < 0) first_busy = index;
  }
  if (first_busy < 0) return -1;
  accforge_wait(queues[first_busy], ACCFORGE_SYNC, call.location());
  return first_busy + 1;
}

}  // namespace

extern "C" {

void accforge_acc_wait(Argument awaited) { wait_for_queues(LibraryCall(__func__), awaited, nullptr, nullptr); }

void accforge_acc_wait_device(Argument awaited, Argument device) {
  wait_for_queues(LibraryCall(__func__), awaited, nullptr, device);
}

void accforge_acc_wait_async(Argument awaited, Argument async) {
  wait_for_queues(LibraryCall(__func__), awaited, async, nullptr);
}

void accforge_acc_wait_device_async(Argument awaited, Argument async, Argument device) {
  wait_for_queues(LibraryCall(__func__), awaited, async, device);
}

void accforge_acc_wait_all() { wait_for_queues(LibraryCall(__func__), nullptr, nullptr, nullptr); }

void accforge_acc_wait_all_device(Argument device) { wait_for_queues(LibraryCall(__func__), nullptr, nullptr, device); }

void accforge_acc_wait_all_async(Argument async) { wait_for_queues(LibraryCall(__func__), nullptr, async, nullptr); }

void accforge_acc_wait_all_device_async(Argument async, Argument device) {
  wait_for_queues(LibraryCall(__func__), nullptr, async, device);
}

int accforge_acc_wait_any(Argument count, const int *queues) {
  return wait_for_any(LibraryCall(__func__), count, queues, nullptr);
}

int accforge_acc_wait_any_device(Argument count, const int *queues, Argument device) {
  return wait_for_any(LibraryCall(__func__), count, queues, device);
}

int accforge_acc_async_test(Argument awaited) { return is_complete(LibraryCall(__func__), awaited, nullptr); }

int accforge_acc_async_test_device(Argument awaited, Argument device) {
  return is_complete(LibraryCall(__func__), awaited, device);
}

int accforge_acc_async_test_all() { return is_complete(LibraryCall(__func__), nullptr, nullptr); }

int accforge_acc_async_test_all_device(Argument device) { return is_complete(LibraryCall(__func__), nullptr, device); }

int accforge_acc_get_default_async() {
  LibraryCall call(__func__);
  return accforge_get_default_async();
}

void accforge_acc_set_default_async(Argument async) {
  LibraryCall call(__func__);
  accforge_set_default_async(call.read_queue(async), call.location());
}

}  // extern "C"

}  // namespace accforge::library
