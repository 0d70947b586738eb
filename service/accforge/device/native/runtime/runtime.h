// The interface between a program's start-up code and the implementation of accforge_runtime.h.
#pragma once

#include "../common/device.h"

namespace accforge {

struct RuntimeOptions {
  bool defers_async = false;    // queued work waits until something waits for it
  bool prints_notifications = false;        // each copy and launch is logged on standard error
  bool is_linked_late = false;  // host code was compiled without knowing which globals the kernels have
};

// The present table and the queues of one device.
struct Runtime;

// It lives until the process ends.
Runtime &create_runtime(Device &device, RuntimeOptions options);
// The runtime of the calling thread's current device. The start-up code of a run and of an executable each define it.
Runtime &get_current_runtime();
// Completes all queued work.
void finish_runtime(Runtime &runtime);
// The same, and frees the memory of acc_malloc and all mapped data except the declared globals.
void shut_down_runtime(Runtime &runtime);

}  // namespace accforge
