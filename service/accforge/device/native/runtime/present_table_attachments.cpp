// Pointers and descriptors in device memory (OpenACC 3.3, sections 2.6.8 and 2.7.2).
#include <algorithm>
#include <cstring>
#include <utility>

#include "../include/accforge_runtime.h"
#include "present_table.h"

namespace accforge {
namespace {

// The start of flang's descriptor, which one `DescriptorDimension` for each dimension follows.
struct DescriptorHeader {
  Address base;
  std::size_t element_bytes;
  std::int32_t version;
  std::uint8_t rank;
};
struct DescriptorDimension {
  std::int64_t lower_bound, extent, byte_stride;
};
constexpr std::int32_t descriptor_version = 20240719;

// A zero-size array is allocated, but has no device copy to attach to.
bool describes_empty_array(const Extent &pointer_variable) {
  const auto *header = to_pointer<DescriptorHeader>(pointer_variable.begin);
  if (pointer_variable.bytes < sizeof *header || header->version != descriptor_version) return false;
  const auto *dimensions = reinterpret_cast<const DescriptorDimension *>(header + 1);
  return pointer_variable.bytes >= sizeof *header + header->rank * sizeof *dimensions &&
         std::any_of(dimensions, dimensions + header->rank, [](auto &dimension) { return dimension.extent == 0; });
}

std::string read_host_value(const Extent &pointer_variable) {
  return {to_pointer(pointer_variable.begin), pointer_variable.bytes};
}

Address get_target(const std::string &value) {
  Address target;
  std::memcpy(&target, value.data(), sizeof target);
  return target;
}

std::string offset_target(std::string value, Address offset) {
  Address target = get_target(value) + offset;
  std::memcpy(value.data(), &target, sizeof target);
  return value;
}

}  // namespace

void PresentTable::store_pointer(Address pointer_variable, std::string value, Queue queue) {
  for (LinkedPointer &linked : linked_pointers_)
    if (linked.pointer_variable.begin == pointer_variable) linked.device_value = value;
  link_.store(pointer_variable + mappings_.find_for_pointer(pointer_variable)->get_offset(), std::move(value), queue);
}

void PresentTable::attach(const Section &pointer_variable, Queue queue) {
  if (shares_memory_ || pointer_variable.span().bytes < sizeof(Address) || !is_present(pointer_variable)) return;
  std::string value = read_host_value(pointer_variable.span());
  Address target = get_target(value);
  if (!target || describes_empty_array(pointer_variable.span())) {
    attachments_.erase(pointer_variable.base());
    return store_pointer(pointer_variable.base(), std::move(value), queue);
  }
  Mapping *pointee = mappings_.find_for_pointer(target);
  if (!pointee) return;
  Attachment &attachment = attachments_[pointer_variable.base()];
  // The target may be a different section than at the last attach, so its device address is not compared.
  bool has_same_target = attachment.count > 0 && get_target(attachment.host_value) == target &&
                         attachment.target->mapping_count > 0;
  attachment = {value, pointee->allocation, has_same_target ? attachment.count + 1 : 1};
  store_pointer(pointer_variable.base(), offset_target(std::move(value), pointee->get_offset()), queue);
  record_unmerged_target(target);
}

void PresentTable::detach(int flags, Address pointer_variable, Queue queue) {
  auto found = attachments_.find(pointer_variable);
  if (found == attachments_.end()) return;
  Attachment &attachment = found->second;
  if (flags & ACCFORGE_FINALIZE) {
    // A declared allocatable stays attached for as long as it is allocated.
    Mapping *pointee = mappings_.find_for_pointer(*to_pointer<Address>(pointer_variable));
    bool is_declared = mappings_.find_for_pointer(pointer_variable)->origin == Origin::declared_global;
    attachment.count = is_declared && pointee && pointee->structured_count > 0;
  } else {
    --attachment.count;
  }
  if (attachment.count > 0) return;
  store_pointer(pointer_variable, read_host_value({pointer_variable, attachment.host_value.size()}), queue);
  attachments_.erase(found);
}

void PresentTable::retarget_attachments() {
  for (auto &[pointer_variable, attachment] : attachments_) {
    if (!attachment.target->merged_into) continue;
    attachment.target = attachment.target->merged_into;
    store_pointer(pointer_variable, offset_target(attachment.host_value, attachment.target->offset), ACCFORGE_SYNC);
  }
}

// This runs before a launch, so that many sections that are entered in a row move only once.
void PresentTable::merge_attached_sections() {
  for (const LinkedPointer &linked : linked_pointers_)
    record_unmerged_target(*to_pointer<Address>(linked.pointer_variable.begin));
  if (unmerged_targets_.empty()) return;
  link_.launches.wait_for_other_launches();
  for (Address target : std::exchange(unmerged_targets_, {})) {
    Mappings sections = mappings_.find_sections_of(Section({target, 1}));
    if (share_allocation(sections) || mappings_.try_merge(sections)) continue;
    unmerged_targets_.insert(target);
    auto is_unavailable = [](const Mapping *mapping) {
      return find_staging_buffer(*mapping) ||
             (mapping->structured_count > 0 && mapping->entering_thread != std::this_thread::get_id());
    };
    sections.erase(std::remove_if(sections.begin(), sections.end(), is_unavailable), sections.end());
    if (!share_allocation(sections)) create_staging_buffer(std::move(sections));
  }
}

void PresentTable::record_unmerged_target(Address target) {
  if (target && !share_allocation(mappings_.find_sections_of(Section({target, 1})))) unmerged_targets_.insert(target);
}

void PresentTable::redirect_attachments(const StagingBuffer &buffer, bool to_buffer, Queue queue) {
  for (const auto &[pointer_variable, attachment] : attachments_) {
    const Mapping *pointee = mappings_.find_for_pointer(get_target(attachment.host_value));
    if (!std::count(buffer.mappings.begin(), buffer.mappings.end(), pointee)) continue;
    Address offset = (to_buffer ? buffer.allocation : attachment.target)->offset;
    store_pointer(pointer_variable, offset_target(attachment.host_value, offset), queue);
  }
}

void PresentTable::link_pointer(const Section &pointer_variable) {
  auto is_same = [&](const LinkedPointer &linked) { return linked.pointer_variable.begin == pointer_variable.base(); };
  if (!shares_memory_ && std::none_of(linked_pointers_.begin(), linked_pointers_.end(), is_same))
    linked_pointers_.push_back({pointer_variable.span(), {}});
}

// No attach action sees a target that was entered through a dummy argument, another pointer or acc_copyin.
void PresentTable::update_linked_pointers(Queue queue) {
  for (const LinkedPointer &linked : linked_pointers_) {
    if (!mappings_.find_for_pointer(linked.pointer_variable.begin)) continue;
    std::string value = read_host_value(linked.pointer_variable);
    if (Mapping *pointee = get_target(value) ? mappings_.find_for_pointer(get_target(value)) : nullptr)
      value = offset_target(std::move(value), get_launch_offset(*pointee));
    if (value == linked.device_value) continue;
    // Later launches on other queues rely on this store.
    link_.queues.wait(queue, ACCFORGE_SYNC);
    store_pointer(linked.pointer_variable.begin, std::move(value), ACCFORGE_SYNC);
  }
}

void PresentTable::erase_attachments(const Extent &extent) {
  auto entry = attachments_.lower_bound(extent.begin);
  while (entry != attachments_.end() && entry->first < extent.end())
    entry = is_present(Section({entry->first, 1})) ? std::next(entry) : attachments_.erase(entry);
}

// An attached pointer differs between the host and the device, and no transfer changes that.
std::vector<Extent> PresentTable::exclude_attachments(std::vector<Extent> runs) const {
  if (attachments_.empty()) return runs;
  std::vector<Extent> remaining;
  for (const Extent &run : runs) {
    Address begin = run.begin;
    auto attached = attachments_.upper_bound(begin);
    if (attached != attachments_.begin()) --attached;
    for (; attached != attachments_.end() && attached->first < run.end(); ++attached) {
      if (attached->first > begin) remaining.push_back({begin, attached->first - begin});
      begin = std::max(begin, attached->first + attached->second.host_value.size());
    }
    if (begin < run.end()) remaining.push_back({begin, run.end() - begin});
  }
  return remaining;
}

}  // namespace accforge
