#include "memory.h"

#include <cstring>

#include "../common/pages.h"
#include "../common/report.h"

namespace accforge {
namespace {

// The alignment of cuMemAlloc, and the minimum gap between two allocations.
constexpr std::size_t allocation_gap = 256;
constexpr std::size_t max_freed_regions = 4096;
// The maximum distance in bytes at which an invalid access is attributed to a variable.
constexpr std::size_t max_attribution_distance = 4096;

std::size_t get_distance(Address address, const Extent &extent) {
  return address < extent.begin ? extent.begin - address : address - std::min(address, extent.end());
}

}  // namespace

void poison_memory(Extent extent) {
  Address address = extent.begin;
  for (; address + sizeof poison_bits <= extent.end(); address += sizeof poison_bits)
    std::memcpy(to_pointer(address), &poison_bits, sizeof poison_bits);
  std::memcpy(to_pointer(address), &poison_bits, extent.end() - address);
}

DeviceMemory::DeviceMemory(std::size_t capacity) : arena_(reserve_pages(capacity)), next_address_(arena_.begin) {}

Address DeviceMemory::find_free_range(Address from, std::size_t bytes) const {
  Address start = round_up(from, allocation_gap) + allocation_gap;
  for (auto next = live_regions_.lower_bound(from); next != live_regions_.end(); ++next) {
    if (start + bytes + allocation_gap <= next->first || !is_in_arena(next->first)) break;
    start = round_up(next->second.extent.end(), allocation_gap) + allocation_gap;
  }
  return arena_.contains(start, bytes + allocation_gap) ? start : 0;
}

Address DeviceMemory::allocate(std::size_t bytes, std::string label) {
  if (bytes > arena_.bytes) return 0;
  // An address is reused as late as possible, to detect dangling pointers.
  Address start = find_free_range(next_address_, bytes);
  if (!start) start = find_free_range(arena_.begin, bytes);
  if (!start) return 0;
  next_address_ = start + std::max<std::size_t>(bytes, 1);
  live_regions_[start] = {{start, bytes}, std::move(label)};
  allocated_bytes_ += bytes;
  return start;
}

bool DeviceMemory::free(Address address) {
  auto found = live_regions_.find(address);
  if (found == live_regions_.end() || !is_in_arena(address)) return false;
  allocated_bytes_ -= found->second.extent.bytes;
  // A page is released with its last allocation, because launch time grows with the number of resident pages.
  Address first = address / get_page_size() * get_page_size(),
          end = round_up(found->second.extent.end(), get_page_size());
  if (found != live_regions_.begin()) first = std::max(first, std::prev(found)->second.extent.end());
  if (std::next(found) != live_regions_.end()) end = std::min(end, std::next(found)->first);
  discard_pages({first, end - first});
  freed_regions_.push_front(std::move(found->second));
  if (freed_regions_.size() > max_freed_regions) freed_regions_.pop_back();
  live_regions_.erase(found);
  lookup_cache_ = {};
  return true;
}

void DeviceMemory::add_static(Extent extent, std::string label) {
  live_regions_[extent.begin] = {extent, std::move(label)};
  lookup_cache_ = {};
}

void DeviceMemory::remove_static(Address address) {
  live_regions_.erase(address);
  lookup_cache_ = {};
}

bool DeviceMemory::look_up_region(Address address, std::size_t bytes) {
  auto after = live_regions_.upper_bound(address);
  if (after == live_regions_.begin()) return false;
  const Extent &extent = std::prev(after)->second.extent;
  if (!extent.contains(address, bytes)) return false;
  lookup_cache_[next_cache_index_++ % lookup_cache_.size()] = extent;
  return true;
}

std::string DeviceMemory::describe_invalid_access(Address address, std::size_t bytes) const {
  const Region *nearest = nullptr;
  for (const auto &[start, region] : live_regions_)
    if (!nearest || get_distance(address, region.extent) < get_distance(address, nearest->extent)) nearest = &region;
  std::size_t gap = nearest ? get_distance(address, nearest->extent) : SIZE_MAX;

  if (gap > 0)
    for (const Region &region : freed_regions_)
      if (region.extent.contains(address, 1))
        return concat("use after free: ", region.label, " is no longer on the device");
  if (nearest && (gap <= max_attribution_distance || (is_in_arena(address) && is_in_arena(nearest->extent.begin))))
    return concat("out-of-bounds access: ", bytes, " bytes at offset ", std::intptr_t(address - nearest->extent.begin),
                  " of ", nearest->label, ", which has ", nearest->extent.bytes, " bytes");
  if (is_in_arena(address)) return "out-of-bounds access: no device memory is allocated there";
  if (address < max_attribution_distance) return "a null pointer is used on the device";
  if (address >> 32 == poison_bits >> 32) return "an uninitialized pointer is used on the device";
  return "a host pointer, or one far out of bounds, is used on the device";
}

DeviceMemory::AccessScope::AccessScope(DeviceMemory &memory, Extent extent) {
  if (memory.is_in_arena(extent.begin)) unprotect_pages(extent_ = extent);
}

DeviceMemory::AccessScope::~AccessScope() {
  if (extent_.bytes) revoke_page_access(extent_);
}

}  // namespace accforge
