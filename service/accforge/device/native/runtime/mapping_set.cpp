#include "mapping_set.h"

#include <algorithm>

#include "../include/accforge_runtime.h"

namespace accforge {
namespace {

constexpr std::size_t max_element_alignment = 16;

bool contains_extent(const Allocation &allocation, const Extent &extent) {
  return allocation.host.contains(extent.begin, extent.bytes);
}

// Geometric growth keeps the total cost linear when sections are entered one by one between launches.
Extent add_spare_capacity(const Extent &extent, const Extent &limit) {
  Extent range = join_extents(extent, limit);
  std::size_t spare_bytes = extent.bytes / 2;
  Address begin = extent.begin - std::min(spare_bytes, extent.begin - range.begin);
  return {begin, extent.end() + std::min(spare_bytes, range.end() - extent.end()) - begin};
}

}  // namespace

Extent get_span(const Mappings &mappings) {
  Extent span;
  for (const Mapping *mapping : mappings) span = join_extents(span, mapping->section.span());
  return span;
}

bool share_allocation(const Mappings &mappings) {
  return std::all_of(mappings.begin(), mappings.end(),
                     [&](const Mapping *mapping) { return mapping->allocation == mappings.front()->allocation; });
}

std::vector<Extent> find_unmapped_runs(const Section &section, const Mappings &mappings) {
  if (mappings.size() == 1 && mappings.front()->section.contains(section)) return {};
  std::vector<Extent> runs = section.runs();
  for (const Mapping *mapping : mappings) runs = mapping->section.subtract_from_runs(runs);
  return runs;
}

Mappings MappingSet::find_overlapping(const Extent &extent) {
  Mappings found;
  auto entry = std::make_reverse_iterator(entries_.lower_bound(extent.end()));
  for (; entry != entries_.rend() && entry->second.max_end > extent.begin; ++entry)
    if (entry->second.mapping.section.span().end() > extent.begin) found.push_back(&entry->second.mapping);
  std::reverse(found.begin(), found.end());
  return found;
}

Mappings MappingSet::find_intersecting(const Section &section) {
  Mappings found = find_overlapping(section.span());
  auto is_disjoint = [&](const Mapping *mapping) { return !mapping->section.intersects(section); };
  found.erase(std::remove_if(found.begin(), found.end(), is_disjoint), found.end());
  return found;
}

Mappings MappingSet::find_sections_of(const Section &variable) {
  Extent extent = variable.empty() ? Extent{variable.base(), 1} : variable.span();
  Mappings found = find_overlapping(extent);
  auto add_if_outside = [&](Mapping *mapping) {
    const Extent &span = mapping->section.span();
    if (span.begin >= extent.end() || span.end() <= extent.begin) found.push_back(mapping);
  };
  if (!extent.contains(variable.base(), 1))
    for (Mapping *mapping : find_overlapping({variable.base(), 1})) add_if_outside(mapping);
  for (auto [entry, end] = by_base_.equal_range(variable.base()); entry != end; ++entry) add_if_outside(entry->second);
  return found;
}

Mapping *MappingSet::find_for_pointer(Address pointer) {
  Mappings found = find_overlapping({pointer, 1});
  for (Mapping *mapping : found)
    if (!mapping->section.has_gaps() || mapping->section.intersects(Section({pointer, 1}))) return mapping;
  if (auto [oldest, end] = by_base_.equal_range(pointer); oldest != end) return std::prev(end)->second;
  return found.empty() ? nullptr : found.front();
}

void MappingSet::update_max_ends(Entries::iterator first) {
  Address max_end = first == entries_.begin() ? 0 : std::prev(first)->second.max_end;
  for (; first != entries_.end(); ++first) {
    max_end = std::max(max_end, first->second.mapping.section.span().end());
    if (first->second.max_end == max_end) return;
    first->second.max_end = max_end;
  }
}

Mapping &MappingSet::insert(Mapping mapping) {
  Address begin = mapping.section.span().begin;
  auto entry = entries_.emplace(begin, Entry{std::move(mapping), 0});
  update_max_ends(entry);
  Mapping &stored = entry->second.mapping;
  ++stored.allocation->mapping_count;
  if (!stored.section.span().contains(stored.section.base(), 1)) by_base_.emplace(stored.section.base(), &stored);
  return stored;
}

void MappingSet::remove(Mapping &mapping, Queue queue) {
  Allocation &allocation = *mapping.allocation;
  if (--allocation.mapping_count == 0 && allocation.is_owned)
    link_.free(allocation.host.begin + allocation.offset, queue);
  auto [first, end] = by_base_.equal_range(mapping.section.base());
  if (auto found = std::find_if(first, end, [&](auto &entry) { return entry.second == &mapping; }); found != end)
    by_base_.erase(found);
  auto entry = entries_.lower_bound(mapping.section.span().begin);
  while (&entry->second.mapping != &mapping) ++entry;
  update_max_ends(entries_.erase(entry));
}

void MappingSet::reserve(const Extent &host, Address device) {
  reservations_.push_back(std::make_shared<Allocation>(Allocation{host, device - host.begin, false, true}));
}

std::shared_ptr<Allocation> MappingSet::try_allocate_aligned(Extent host, const std::string &label) {
  std::size_t misalignment = host.begin % max_element_alignment;
  host = {host.begin - misalignment, host.bytes + misalignment};
  Address device = link_.try_allocate(host.bytes, label);
  return device ? std::make_shared<Allocation>(Allocation{host, device - host.begin, true, false}) : nullptr;
}

std::shared_ptr<Allocation> MappingSet::allocate(const Section &section) {
  const Extent &span = section.span();
  for (const auto &reservation : reservations_)
    if (contains_extent(*reservation, span)) return reservation;
  for (const Mapping *neighbor : find_sections_of(section)) {
    if (!neighbor->allocation->is_owned || !contains_extent(*neighbor->allocation, span)) continue;
    // Queued work may still use these bytes for an earlier mapping.
    link_.queues.wait_all(ACCFORGE_SYNC);
    return neighbor->allocation;
  }
  // The other rows of the array then fit in the same allocation.
  if (section.has_gaps())
    if (auto allocation = try_allocate_aligned(section.get_enclosing_span(), section.label())) return allocation;
  return std::make_shared<Allocation>(
      Allocation{span, link_.allocate(span.bytes, section.label()) - span.begin, true, false});
}

Mappings MappingSet::find_stored_in(const Allocation &allocation) {
  Mappings found = find_overlapping(allocation.host);
  auto is_in_other_allocation = [&](const Mapping *mapping) { return mapping->allocation.get() != &allocation; };
  found.erase(std::remove_if(found.begin(), found.end(), is_in_other_allocation), found.end());
  return found;
}

void MappingSet::move_mappings(std::shared_ptr<Allocation> source, const std::shared_ptr<Allocation> &target) {
  std::vector<Extent> runs;
  for (Mapping *mapping : find_stored_in(*source)) {
    for (const Extent &run : mapping->section.runs()) runs.push_back(run);
    mapping->allocation = target;
    ++target->mapping_count;
  }
  link_.copy_runs_within(std::move(runs), target->offset, source->offset, ACCFORGE_SYNC);
  link_.free(source->host.begin + source->offset, ACCFORGE_SYNC);
  source->merged_into = target;
}

std::shared_ptr<Allocation> MappingSet::try_merge(const Mappings &mappings, Extent extent, Extent growth_limit) {
  std::vector<std::shared_ptr<Allocation>> sources;
  for (const Mapping *mapping : mappings) {
    if (std::count(sources.begin(), sources.end(), mapping->allocation)) continue;
    sources.push_back(mapping->allocation);
    extent = join_extents(extent, get_span(find_stored_in(*mapping->allocation)));
  }
  std::shared_ptr<Allocation> target;
  auto reusable =
      std::find_if(sources.begin(), sources.end(), [&](auto &source) { return contains_extent(*source, extent); });
  if (reusable != sources.end()) {
    target = *reusable;
    sources.erase(reusable);
  }
  if (std::any_of(sources.begin(), sources.end(), [](auto &source) { return source->is_pinned; })) return nullptr;
  const std::string &label = mappings.front()->section.label();
  if (!target) target = try_allocate_aligned(add_spare_capacity(extent, growth_limit), label);
  if (!target) target = try_allocate_aligned(extent, label);
  if (!target) return nullptr;
  // Queued work has the old addresses, and may use the spare bytes of `target`.
  link_.queues.wait_all(ACCFORGE_SYNC);
  for (auto &source : sources) move_mappings(source, target);
  if (!sources.empty()) after_merge_();
  return target;
}

}  // namespace accforge
