// What the host source of a run can use. It is included before the source's first line.
#pragma once

#include "accforge_checks.h"
#include "accforge_libc.h"
#include "accforge_runtime.h"

extern "C" {
// The host source defines this.
__attribute__((visibility("default"))) void accforge_main();

// The run's input buffers, which the program may change. Each is aligned to 16 bytes.
void *accforge_input(int index);
long long accforge_input_bytes(int index);
// Completes all queued work, then appends one buffer to the run's outputs.
void accforge_output(const void *data, long long bytes);

// The wall time since the first call, for a program that times itself.
double accforge_seconds();
int snprintf(char *, size_t, const char *, ...) noexcept;

// Unlike malloc, this fails the run at `where` when memory runs out. Release the memory with free.
void *accforge_host_allocate(long long bytes, const char *where);
void *malloc(size_t) noexcept;
void free(void *) noexcept;
}

// Without a `where`, the failure is placed at the innermost source line on the stack.
#define ACCFORGE_HOST_ALLOCATE(bytes) accforge_host_allocate(bytes, nullptr)
#define ACCFORGE_AT(...) (__VA_ARGS__)
#define ACCFORGE_SPAN(pointer, bytes) (pointer)
