// The interface between the runtime and a device. An operation that cannot complete calls `fail`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace accforge {

using Address = std::uintptr_t;

inline Address to_address(const volatile void *pointer) { return reinterpret_cast<Address>(pointer); }
template <class T = char> T *to_pointer(Address address) { return reinterpret_cast<T *>(address); }
constexpr std::size_t round_up(std::size_t value, std::size_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

struct Extent {
  Address begin = 0;
  std::size_t bytes = 0;

  Address end() const { return begin + bytes; }
  bool contains(Address address, std::size_t size) const { return size <= bytes && address - begin <= bytes - size; }
};

struct Launch {
  std::string module, kernel;
  std::array<std::int64_t, 3> grid, block;
  std::int64_t shared_bytes;
  std::string parameters;  // each at its natural alignment
  std::vector<Extent> read_only_extents = {};  // memory that the kernel does not write
};

// Fails unless CUDA would accept the launch.
void check_launch_limits(const Launch &launch);

// The runtime makes one call at a time, except that `launch` may overlap with any call from another host thread.
class Device {
 public:
  virtual ~Device() = default;
  // Returns 0 when memory has run out. `name` is for messages.
  virtual Address allocate(std::size_t bytes, const std::string &name) = 0;
  virtual void free(Address address) = 0;
  // Has read `from` on return, but only the calling thread's later calls see the data until `wait_for_copies`.
  virtual void copy_to_device(Address to, const void *from, std::size_t bytes) = 0;
  virtual void wait_for_copies() {}
  virtual void copy_to_host(void *to, Address from, std::size_t bytes) = 0;
  // Returns the kernel's execution time in seconds.
  virtual double launch(const Launch &launch) = 0;
  virtual void synchronize() = 0;
  // Empty if the module has no such global.
  virtual Extent get_global(const std::string &module, const std::string &symbol) = 0;
  // The allocation that contains `address`, if the program got it from the device's own API. Otherwise empty.
  virtual Extent find_foreign_allocation(Address /* address */) { return {}; }
  // Returns to the system the freed memory that the device keeps for reuse.
  virtual void release_cached_memory() {}

  // Whether kernels access host memory directly, so that no data has a device copy.
  virtual bool shares_memory() const { return false; }
  // For a shared-memory device: binds the global `symbol` to the variable at `host`.
  virtual void share_global(const std::string & /* symbol */, Address /* host */) {}
};

}  // namespace accforge
