// The present sections by host address, and the device allocations that store them.
#pragma once

#include <functional>
#include <memory>

#include "device_link.h"
#include "section.h"

namespace accforge {

// Device memory with the layout of the host range `host`.
struct Allocation {
  Extent host;
  Address offset;  // from a host address to its device address, modulo 2^64
  bool is_owned;   // freed with its last mapping
  bool is_pinned;  // the program or a device global has its address, so its mappings cannot move
  std::size_t mapping_count = 0;
  std::shared_ptr<Allocation> merged_into = {};
};

enum class MappingOrigin { clause, declared_global, mapped_by_user };

// A section with its reference counts. Mappings that have an element in common share their allocation.
struct Mapping {
  Section section;
  std::shared_ptr<Allocation> allocation;
  MappingOrigin origin;
  bool is_implicit = false;
  std::int64_t structured_count = 0, dynamic_count = 0;
  std::thread::id entering_thread = std::this_thread::get_id();  // of the latest reference

  Address get_offset() const { return allocation->offset; }
};

using Mappings = std::vector<Mapping *>;

Extent get_span(const Mappings &mappings);
bool share_allocation(const Mappings &mappings);
// The elements of `section` that are in none of `mappings`.
std::vector<Extent> find_unmapped_runs(const Section &section, const Mappings &mappings);

class MappingSet {
 public:
  // `after_merge` runs when mappings have moved.
  MappingSet(DeviceLink &link, std::function<void()> after_merge) : link_(link), after_merge_(std::move(after_merge)) {}

  // By ascending address. The first compares spans, and the second elements.
  Mappings find_overlapping(const Extent &extent);
  Mappings find_intersecting(const Section &section);
  // The mappings that `variable` overlaps, and those of other sections with its base address.
  Mappings find_sections_of(const Section &variable);
  // The mapping that holds `pointer`, else the latest section of the array that starts there, else null.
  Mapping *find_for_pointer(Address pointer);

  Mapping &insert(Mapping mapping);
  void remove(Mapping &mapping, Queue queue);

  // Mappings within `host` will use this device memory in place of new memory.
  void reserve(const Extent &host, Address device);
  // Device memory for a new mapping that intersects no other.
  std::shared_ptr<Allocation> allocate(const Section &section);
  // Unregistered device memory for `host`, in which each element keeps its alignment. Null if it is out of memory.
  std::shared_ptr<Allocation> try_allocate_aligned(Extent host, const std::string &label);
  // Moves `mappings` to one allocation that also holds `extent`, with spare capacity within `growth_limit`.
  // Returns null, and changes nothing, if one is pinned or the device is out of memory.
  // No other thread may be launching.
  std::shared_ptr<Allocation> try_merge(const Mappings &mappings, Extent extent = {}, Extent growth_limit = {});

 private:
  struct Entry {
    Mapping mapping;
    Address max_end;  // of this span and all earlier ones, which bounds the backward search for overlaps
  };
  using Entries = std::multimap<Address, Entry>;

  void update_max_ends(Entries::iterator first);
  Mappings find_stored_in(const Allocation &allocation);
  void move_mappings(std::shared_ptr<Allocation> source, const std::shared_ptr<Allocation> &target);

  DeviceLink &link_;
  std::function<void()> after_merge_;
  Entries entries_;
  // Sections that do not hold their array's base address, by that address.
  std::multimap<Address, Mapping *> by_base_;
  std::vector<std::shared_ptr<Allocation>> reservations_;
};

}  // namespace accforge
