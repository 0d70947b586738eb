// The only device of a run.
#pragma once

#include "../runtime/runtime.h"

namespace accforge {

// Makes `device` the current device.
void start_runtime(Device &device, RuntimeOptions options);

}  // namespace accforge
