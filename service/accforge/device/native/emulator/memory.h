// The emulator's device memory: the ranges that kernels may access, and diagnostics for invalid accesses.
#pragma once

#include <deque>
#include <map>

#include "../common/device.h"

namespace accforge {

// A NaN as f32 and as f64, large as an integer, and no valid pointer.
constexpr std::uint64_t poison_bits = 0x7FF7A5A57FF7A5A5;
void poison_memory(Extent extent);

class DeviceMemory {
 public:
  explicit DeviceMemory(std::size_t capacity);

  // Returns 0 when out of memory. `label` names the allocation in messages.
  Address allocate(std::size_t bytes, std::string label);
  // False unless `address` starts a live allocation.
  bool free(Address address);
  std::size_t allocated_bytes() const { return allocated_bytes_; }

  // Globals and shared memory are stored in a module's image.
  void add_static(Extent extent, std::string label);
  void remove_static(Address address);

  bool is_valid_access(Address address, std::size_t bytes) {
    for (const Extent &extent : lookup_cache_)
      if (extent.contains(address, bytes)) return true;
    return look_up_region(address, bytes);
  }
  // Returns the extent of the variable that contains `address`, which must be valid.
  Extent get_containing_extent(Address address) const {
    return std::prev(live_regions_.upper_bound(address))->second.extent;
  }
  // Returns the error message for an invalid access.
  std::string describe_invalid_access(Address address, std::size_t bytes) const;

  // Allocations are accessible only within this scope, so host code that uses a device pointer faults.
  class AccessScope {
   public:
    AccessScope(DeviceMemory &memory, Extent extent);
    explicit AccessScope(DeviceMemory &memory) : AccessScope(memory, memory.arena_) {}
    ~AccessScope();

   private:
    Extent extent_;
  };

  bool is_in_arena(Address address) const { return arena_.contains(address, 1); }

 private:
  struct Region {
    Extent extent;
    std::string label;
  };

  bool look_up_region(Address address, std::size_t bytes);
  Address find_free_range(Address from, std::size_t bytes) const;

  Extent arena_;
  Address next_address_;
  std::size_t allocated_bytes_ = 0;
  std::map<Address, Region> live_regions_;
  std::deque<Region> freed_regions_;
  std::array<Extent, 6> lookup_cache_;
  std::size_t next_cache_index_ = 0;
};

}  // namespace accforge
