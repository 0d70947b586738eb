// accforge_cuda.h without its checks, for kernels that run on the host device.
#pragma once

#define ACCFORGE_HOST_DEVICE 1

#include "accforge_emulator.h"

#define accforge_check_access(...) ((void)0)
#define accforge_check_read_only(...) ((void)0)
#define accforge_check_atomic(...) ((void)0)
// A thread runs until it waits, so all memory is as good as its own and a plain update is atomic.
#define accforge_is_local(address) true
#define accforge_device_malloc(bytes, file, line) __builtin_malloc(bytes)
#define accforge_device_free(pointer, file, line) __builtin_free(pointer)

#include "accforge_cuda.h"

#undef ACCFORGE_INDEX
#define ACCFORGE_INDEX(index, extent) (index)

// Only variables are exported, so that the runtime can redirect them to the host's own.
#undef __global__
#define __global__ __attribute__((visibility("hidden")))
