// The interface between a kernel that was compiled for the CPU and the emulator that runs it.
#pragma once

namespace accforge {

struct Dim3 {
  unsigned x, y, z;
};

struct ThreadPosition {
  Dim3 thread, block, block_size, grid_size;
  unsigned lane, dynamic_shared_bytes;
};

// What a module exports for each kernel, as `accforge_kernel_<symbol>`.
struct KernelEntry {
  void (*call)(const char *parameters);
  unsigned long parameter_bytes;
};

enum class WarpOperation { synchronize, shuffle, vote };

constexpr unsigned warp_size = 32;
// The most that any supported architecture gives one block.
constexpr unsigned max_shared_bytes = 227 * 1024;

}  // namespace accforge

extern "C" {
// The thread that is running.
extern accforge::ThreadPosition accforge_position;

void accforge_check_access(const volatile void *address, unsigned long bytes, unsigned long alignment, const char *file,
                           int line);
// The same, for a read of memory that the kernel takes to stay as it is.
void accforge_check_read_only(const void *address, unsigned long bytes, unsigned long alignment, const char *file,
                              int line);
bool accforge_is_local(const void *address);
void accforge_check_atomic(const void *address, unsigned long bytes, const char *file, int line);

// Waits for the whole block at barrier number `site`. Returns how many threads passed a true predicate.
int accforge_block_barrier(int site, bool predicate, const char *file, int line);
void accforge_named_barrier(unsigned id, unsigned threads, const char *file, int line);
// Waits for the lanes in `mask`. A shuffle returns the value of lane `source`, a vote the lanes with a true value.
unsigned long long accforge_warp_exchange(accforge::WarpOperation operation, unsigned mask, unsigned long long value,
                                          unsigned source, const char *file, int line);
unsigned accforge_active_lanes(int site);

void *accforge_device_malloc(unsigned long bytes, const char *file, int line);
void accforge_device_free(void *pointer, const char *file, int line);
}
