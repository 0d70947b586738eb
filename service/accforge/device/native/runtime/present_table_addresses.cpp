// Host addresses to device addresses. A kernel indexes an array from one address, so its sections need one allocation.
#include <algorithm>
#include <utility>

#include "../common/per_thread.h"
#include "../common/report.h"
#include "../include/accforge_runtime.h"
#include "present_table.h"

namespace accforge {

Address PresentTable::get_device_address(int flags, const Section &section) {
  if (!section.base() || shares_memory_) return section.base();
  bool is_kernel_argument = flags & ACCFORGE_KERNEL_ARGUMENT;
  if (is_kernel_argument) begin_launch();
  Mappings parts = section.empty() ? Mappings{} : mappings_.find_intersecting(section);
  if (flags & ACCFORGE_NO_CREATE && !parts.empty() && !find_unmapped_runs(section, parts).empty())
    return section.base();
  if (!share_allocation(parts)) {
    // A merge could invalidate the launch's earlier arguments.
    if (is_kernel_argument) create_staging_buffer(parts);
    else if (link_.launches.wait_for_other_launches()) return get_device_address(flags, section);
    else if (!mappings_.try_merge(parts)) fail_partly_present(section, *parts.front());
  }
  Mapping *mapping = parts.empty() ? nullptr : parts.front();
  if (section.empty()) mapping = mappings_.find_for_pointer(section.base());
  if (!mapping && flags & ACCFORGE_NO_CREATE) {
    // Another clause of the construct may name a present section of the same array.
    for (Mapping *sibling : mappings_.find_sections_of(section))
      if (sibling->section.base() == section.base()) mapping = sibling;
  }
  if (!mapping) {
    bool names_data = !section.empty() || section.is_bare_pointer();
    if (names_data && !(flags & ACCFORGE_IF_PRESENT)) fail_absent(section);
    return section.base();
  }
  if (is_kernel_argument) return section.base() + get_launch_offset(*mapping);
  mapping->allocation->is_pinned = true;
  return section.base() + mapping->get_offset();
}

Address PresentTable::get_host_address(Address device) {
  if (shares_memory_) return device;
  for (const Mapping *mapping : mappings_.find_overlapping({0, SIZE_MAX}))
    if (mapping->section.span().contains(device - mapping->get_offset(), 1)) return device - mapping->get_offset();
  return 0;
}

void PresentTable::merge_sections(const Section &variable) {
  if (shares_memory_ || !variable.base()) return;
  Mappings sections = mappings_.find_sections_of(variable);
  if (share_allocation(sections)) return;
  if (link_.launches.wait_for_other_launches()) return merge_sections(variable);
  if (mappings_.try_merge(sections, {}, variable.span())) return;
  // Only the sections that this thread's constructs name are essential, and those have a structured reference.
  auto is_unnamed = [](const Mapping *mapping) {
    return mapping->structured_count == 0 || mapping->entering_thread != std::this_thread::get_id();
  };
  sections.erase(std::remove_if(sections.begin(), sections.end(), is_unnamed), sections.end());
  if (!share_allocation(sections) && !mappings_.try_merge(sections)) create_staging_buffer(std::move(sections));
}

std::vector<PresentTable::StagingBuffer> &PresentTable::get_staging_buffers() {
  return get_thread_instance<std::vector<StagingBuffer>>();
}

const PresentTable::StagingBuffer *PresentTable::find_staging_buffer(const Mapping &mapping) {
  for (const StagingBuffer &buffer : get_staging_buffers())
    if (std::count(buffer.mappings.begin(), buffer.mappings.end(), &mapping)) return &buffer;
  return nullptr;
}

Address PresentTable::get_launch_offset(const Mapping &mapping) {
  const StagingBuffer *buffer = find_staging_buffer(mapping);
  return buffer ? buffer->allocation->offset : mapping.get_offset();
}

void PresentTable::create_staging_buffer(Mappings mappings) {
  const StagingBuffer *existing = find_staging_buffer(*mappings.front());
  const std::string &label = mappings.front()->section.label();
  for (const Mapping *mapping : mappings)
    if (find_staging_buffer(*mapping) != existing)
      fail(concat("the sections of ", label, " have fixed device addresses, and the kernel uses them through aliases"));
  if (existing) return;
  Extent span = get_span(mappings);
  auto allocation = mappings_.try_allocate_aligned(span, label);
  if (!allocation)
    fail(concat("out of device memory: cannot allocate ", span.bytes, " bytes for the sections of ", label),
         FailureKind::limit);
  get_staging_buffers().push_back({std::move(mappings), allocation});
}

void PresentTable::begin_launch() {
  if (link_.launches.is_launching()) return;
  merge_attached_sections();
  link_.launches.begin_launch();
}

void PresentTable::prepare_launch(Queue queue) {
  if (shares_memory_) return;
  begin_launch();
  update_linked_pointers(queue);
  if (get_staging_buffers().empty()) return;
  link_.queues.wait_all(ACCFORGE_SYNC);
  for (const StagingBuffer &buffer : get_staging_buffers()) {
    redirect_attachments(buffer, true, queue);
    for (const Mapping *mapping : buffer.mappings)
      link_.copy_runs_within(mapping->section.runs(), buffer.allocation->offset, mapping->get_offset(), queue);
  }
}

void PresentTable::finish_launch(Queue queue) {
  for (const StagingBuffer &buffer : std::exchange(get_staging_buffers(), {})) {
    for (const Mapping *mapping : buffer.mappings)
      link_.copy_runs_within(mapping->section.runs(), mapping->get_offset(), buffer.allocation->offset, queue);
    redirect_attachments(buffer, false, queue);
    link_.free(buffer.allocation->host.begin + buffer.allocation->offset, ACCFORGE_SYNC);
  }
  link_.launches.end_launch();
}

}  // namespace accforge
