#include "present_table.h"

#include <algorithm>

#include "../common/report.h"
#include "../include/accforge_runtime.h"
#include "constants.h"

namespace accforge {
namespace {

std::int64_t &get_reference_count(Mapping &mapping, int flags) {
  return flags & ACCFORGE_DYNAMIC ? mapping.dynamic_count : mapping.structured_count;
}

void add_reference(Mapping &mapping, int flags) {
  ++get_reference_count(mapping, flags);
  mapping.entering_thread = std::this_thread::get_id();
}

// The mapping of exactly `section`, else the first that contains it, else null.
Mapping *find_container(const Section &section, const Mappings &parts) {
  for (Mapping *part : parts)
    if (part->section.has_same_elements(section)) return part;
  for (Mapping *part : parts)
    if (part->section.contains(section)) return part;
  return nullptr;
}

// Whether a clause gets a mapping with its own reference counts although it intersects `parts`.
bool needs_own_mapping(int flags, const Section &section, const Mappings &parts, const Mapping *container) {
  if (flags & (ACCFORGE_PRESENT | ACCFORGE_NO_CREATE)) return false;
  if (container)
    return flags & ACCFORGE_GROUPED && !(flags & ACCFORGE_DYNAMIC) && !container->section.has_same_elements(section);
  if (flags & ACCFORGE_IMPLICIT && parts.size() == 1 && !parts.front()->is_implicit) return false;
  auto has_gaps = [](const Mapping *part) { return part->section.has_gaps(); };
  bool may_overlap = flags & (ACCFORGE_IMPLICIT | ACCFORGE_GROUPED) || section.has_gaps() ||
                     std::any_of(parts.begin(), parts.end(), has_gaps);
  return may_overlap && !find_unmapped_runs(section, parts).empty();
}

}  // namespace

void PresentTable::fail_absent(const Section &section) {
  fail(concat(section.label(), " is not present on the device"));
}

void PresentTable::fail_partly_present(const Section &section, const Mapping &part) {
  auto format_range = [&](const Extent &extent) {
    return concat("bytes ", std::intptr_t(extent.begin - section.base()), " to ",
                  std::intptr_t(extent.end() - 1 - section.base()));
  };
  fail(concat(section.label(), " is only partly present on the device: ", format_range(section.span()),
              " are needed, and ", part.section.label(), " was mapped with ", format_range(part.section.span())));
}

void PresentTable::require_present(const Section &section, const Mappings &parts) {
  for (const Mapping *part : parts)
    if (part->section.span().contains(section.span().begin, section.span().bytes)) return;
  if (!find_unmapped_runs(section, parts).empty()) fail_partly_present(section, *parts.front());
}

void PresentTable::transfer(Direction direction, std::vector<Extent> runs, Address offset, const std::string &label,
                            Queue queue) {
  if (runs.empty() || (direction == Direction::to_host && is_constant(runs.front().begin))) return;
  link_.transfer(direction, exclude_attachments(std::move(runs)), offset, queue, label);
}

void PresentTable::transfer_present(Direction direction, const Section &section, const Mappings &parts, Queue queue) {
  std::vector<Extent> runs = section.runs();
  for (const Mapping *part : parts)
    transfer(direction, part->section.intersect_runs(runs), part->get_offset(), section.label(), queue);
}

// Initializes only the elements that are not in `parts`, and counts the clause's reference.
Mapping &PresentTable::create_mapping(int flags, const Section &section, const Mappings &parts, Queue queue) {
  std::vector<Extent> runs = find_unmapped_runs(section, parts);
  auto allocation = parts.empty() ? mappings_.allocate(section) : mappings_.try_merge(parts, section.span());
  if (!allocation) {
    // `parts` cannot move, so each remaining run is mapped separately, and launches use a staging buffer.
    for (const Extent &run : runs) create_mapping(flags, Section(run), {}, queue);
    for (Mapping *part : parts) add_reference(*part, flags);
    return *parts.front();
  }
  Mapping &mapping = mappings_.insert({section, allocation, Origin::clause, bool(flags & ACCFORGE_IMPLICIT)});
  add_reference(mapping, flags);
  if (flags & ACCFORGE_ZERO) {
    bool owns_gaps = allocation->is_owned && allocation->mapping_count == 1;
    for (const Extent &run : owns_gaps ? std::vector{section.span()} : runs)
      link_.fill({run.begin + allocation->offset, run.bytes}, {'\0'}, queue);
  }
  if (flags & ACCFORGE_TO_DEVICE)
    transfer(Direction::to_device, std::move(runs), allocation->offset, section.label(), queue);
  return mapping;
}

void PresentTable::remove(Mapping &mapping, Queue queue) {
  Extent span = mapping.section.span();
  mappings_.remove(mapping, queue);
  erase_attachments(span);
}

Address PresentTable::enter(int flags, const Section &section, Queue queue) {
  if (shares_memory_ || !section.base()) return section.base();
  if (section.empty()) {
    Mapping *mapping = mappings_.find_for_pointer(section.base());
    return section.base() + (mapping ? mapping->get_offset() : 0);
  }
  Mappings parts = mappings_.find_intersecting(section);
  Mapping *mapping = find_container(section, parts);
  if (flags & ACCFORGE_NO_CREATE && !mapping && !find_unmapped_runs(section, parts).empty()) return section.base();
  if (flags & ACCFORGE_PRESENT && parts.empty()) fail_absent(section);
  bool is_new = parts.empty() || needs_own_mapping(flags, section, parts, mapping);
  bool may_merge = is_new ? !parts.empty() : !share_allocation(parts);
  if (may_merge && link_.launches.wait_for_other_launches()) return enter(flags, section, queue);
  if (is_new) {
    mapping = &create_mapping(flags, section, parts, queue);
  } else if (mapping) {
    add_reference(*mapping, flags);
  } else {
    if (!(flags & ACCFORGE_IMPLICIT)) require_present(section, parts);
    for (Mapping *part : parts) add_reference(*part, flags);
    if (may_merge) mappings_.try_merge(parts);
    mapping = parts.front();
  }
  if (flags & ACCFORGE_TO_DEVICE && flags & ACCFORGE_ALWAYS)
    transfer_present(Direction::to_device, section, parts, queue);
  return section.base() + mapping->get_offset();
}

void PresentTable::exit(int flags, const Section &section, Queue queue) {
  if (section.empty()) return;
  Mappings parts = mappings_.find_intersecting(section), counted;
  if (parts.empty()) return;
  if (flags & ACCFORGE_DYNAMIC && !(flags & (ACCFORGE_IMPLICIT | ACCFORGE_GROUPED)) && !section.has_gaps())
    require_present(section, parts);
  std::copy_if(parts.begin(), parts.end(), std::back_inserter(counted),
               [&](Mapping *part) { return get_reference_count(*part, flags) > 0; });
  if (Mapping *container = find_container(section, counted)) counted = {container};
  else if (flags & ACCFORGE_NO_CREATE && !find_unmapped_runs(section, counted).empty()) return;
  bool always_copies = flags & ACCFORGE_TO_HOST && flags & ACCFORGE_ALWAYS;
  if (always_copies) transfer_present(Direction::to_host, section, counted, queue);
  for (Mapping *mapping : counted) {
    std::int64_t &count = get_reference_count(*mapping, flags);
    count = flags & ACCFORGE_FINALIZE ? 0 : count - 1;
    if (mapping->structured_count + mapping->dynamic_count > 0 || mapping->origin != Origin::clause) continue;
    parts.erase(std::find(parts.begin(), parts.end(), mapping));
    if (flags & ACCFORGE_TO_HOST && !always_copies)
      transfer(Direction::to_host, mapping->section.intersect_runs(find_unmapped_runs(section, parts)),
               mapping->get_offset(), section.label(), queue);
    remove(*mapping, queue);
  }
}

void PresentTable::remove_overlapping(const Extent &host) {
  if (!host.begin || !host.bytes) return;
  for (Mapping *mapping : mappings_.find_overlapping(host)) {
    if (mapping->origin == Origin::declared_global) continue;
    link_.queues.wait_all(ACCFORGE_SYNC);
    remove(*mapping, ACCFORGE_SYNC);
  }
}

void PresentTable::update(int flags, const Section &section, Queue queue) {
  if (section.empty() || shares_memory_) return;
  Direction direction = flags & ACCFORGE_TO_DEVICE ? Direction::to_device : Direction::to_host;
  Mappings parts = mappings_.find_intersecting(section);
  Mapping *container = find_container(section, parts);
  if (flags & ACCFORGE_GROUPED) {
    if (!container || container->section.has_same_elements(section) || container->origin != Origin::clause) return;
    if (container->structured_count > 0 || (container->dynamic_count > 1 && !(flags & ACCFORGE_FINALIZE))) return;
  }
  if (container) {
    transfer(direction, section.runs(), container->get_offset(), section.label(), queue);
  } else if (!parts.empty()) {
    require_present(section, parts);
    transfer_present(direction, section, parts, queue);
  } else if (!(flags & ACCFORGE_IF_PRESENT)) {
    fail_absent(section);
  }
}

bool PresentTable::is_present(const Section &section) {
  if (shares_memory_) return true;
  if (section.empty()) return section.base() && is_present(Section({section.base(), 1}));
  return find_unmapped_runs(section, mappings_.find_intersecting(section)).empty();
}

void PresentTable::bind(const Section &section, Address device, Origin origin) {
  if (section.empty() || shares_memory_) return;
  Address offset = device - section.base();
  if (Mappings parts = mappings_.find_intersecting(section); !parts.empty()) {
    require_present(section, parts);
    if (origin == Origin::declared_global && parts.front()->get_offset() == offset) return;
    fail(concat(section.label(), " already has another copy on the device"));
  }
  mappings_.insert({section, std::make_shared<Allocation>(Allocation{section.span(), offset, false, true}), origin});
}

void PresentTable::unbind(Address host) {
  if (shares_memory_) return;
  Mappings found = mappings_.find_overlapping({host, 1});
  auto mapped = std::find_if(found.begin(), found.end(), [&](const Mapping *mapping) {
    return mapping->origin == Origin::mapped_by_user && mapping->section.span().begin == host;
  });
  if (mapped == found.end()) fail("this address was not mapped by acc_map_data");
  for (const Mapping *part : mappings_.find_intersecting((*mapped)->section))
    if (part->structured_count) fail("this data cannot be unmapped inside a data region that uses it");
  remove(**mapped, ACCFORGE_SYNC);
}

void PresentTable::remove_non_global_mappings() {
  for (Mapping *mapping : mappings_.find_overlapping({0, SIZE_MAX}))
    if (mapping->origin != Origin::declared_global) remove(*mapping, ACCFORGE_SYNC);
}

}  // namespace accforge
