// Checks that memory which a kernel declares read-only is unchanged. A GPU may serve such reads from a cache that no
// store updates.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "memory.h"

namespace accforge {

// An allocation is tracked from its first read-only access in a launch. It is copied only if the kernel also accesses
// it through an alias, as when two arguments are parts of one array.
class ReadOnlyChecker {
 public:
  void clear() { tracked_.clear(); }

  void snapshot_before_access(Address address) {
    TrackedAllocation *found = find_allocation(address);
    if (found && found->snapshot.empty())
      found->snapshot.assign(to_pointer<char>(found->extent.begin), found->extent.bytes);
  }

  bool is_unchanged(Address address, std::size_t bytes, const DeviceMemory &memory) {
    const TrackedAllocation *found = find_allocation(address);
    if (!found) tracked_.push_back({memory.get_containing_extent(address), {}});
    if (!found || found->snapshot.empty()) return true;
    return std::memcmp(to_pointer(address), &found->snapshot[address - found->extent.begin], bytes) == 0;
  }

 private:
  struct TrackedAllocation {
    Extent extent;
    std::string snapshot;
  };

  TrackedAllocation *find_allocation(Address address) {
    for (TrackedAllocation &allocation : tracked_)
      if (allocation.extent.contains(address, 1)) return &allocation;
    return nullptr;
  }

  std::vector<TrackedAllocation> tracked_;
};

}  // namespace accforge
