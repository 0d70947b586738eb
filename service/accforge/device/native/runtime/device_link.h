// The device as the runtime uses it: with queues, a record of what is allocated, and a log of copies and launches.
#pragma once

#include <chrono>
#include <map>
#include <vector>

#include "../common/device.h"
#include "launch_tracker.h"
#include "queues.h"
#include "runtime.h"

namespace accforge {

enum class Direction { to_device, to_host };

// The entry of an address-keyed map whose extent contains `address`, or `end()`.
template <class Map, class GetExtent> auto find_containing_entry(Map &map, Address address, GetExtent get_extent) {
  auto after = map.upper_bound(address);
  if (after == map.begin() || !get_extent(std::prev(after)->second).contains(address, 1)) return map.end();
  return std::prev(after);
}

class DeviceLink {
 public:
  DeviceLink(Device &device, RuntimeOptions options)
      : queues(options.defers_async, mutex), device_(device), options_(options) {}

  Device &device() const { return device_; }

  Address allocate(std::size_t bytes, const std::string &label);
  // Returns 0 when device memory has run out.
  Address try_allocate(std::size_t bytes, const std::string &label);
  void free(Address address, Queue queue);
  // Only a program that is linked late may request an undefined global. The result is then an empty extent.
  Extent get_global(const std::string &module, const std::string &symbol);
  // The allocation or global that contains `address`, or an empty extent.
  Extent find_allocation(Address address) const;

  // Copies between host runs and the device addresses at `offset` from them. A copy that only the calling
  // thread's next kernel reads (`is_kernel_argument`) is not waited for.
  void transfer(Direction direction, std::vector<Extent> runs, Address offset, Queue queue, const std::string &label,
                bool is_kernel_argument = false);
  // Captures `bytes` now, and enqueues the store on `queue`.
  void store(Address to, std::string bytes, Queue queue);
  void fill(Extent extent, const std::string &pattern, Queue queue);
  void copy_within(Address to, Address from, std::size_t bytes, Queue queue);
  // Copies the device bytes at `runs` + `from_offset` to `runs` + `to_offset`.
  void copy_runs_within(std::vector<Extent> runs, Address to_offset, Address from_offset, Queue queue);
  void launch(Launch launch, Queue queue);
  void finish();

  // Guards all of the device's runtime state. Each call of accforge_runtime.h holds it.
  std::mutex mutex;
  Queues queues;
  LaunchTracker launches{mutex};

 private:
  void copy(Direction direction, const Extent &host, Address offset);
  void copy_through_buffer(Direction direction, const std::vector<Extent> &runs, Extent span, Address offset);
  bool try_count_log_event();
  std::int64_t get_elapsed_nanoseconds() const;

  Device &device_;
  RuntimeOptions options_;
  std::map<Address, Extent> allocations_;
  std::size_t logged_event_count_ = 0;
  std::chrono::steady_clock::time_point start_time_ = std::chrono::steady_clock::now();
};

}  // namespace accforge
