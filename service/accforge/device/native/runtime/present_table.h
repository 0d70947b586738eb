// The mappings from host data to device copies, and the data actions (OpenACC 3.3, sections 2.6 and 2.7.2).
#pragma once

#include <set>

#include "mapping_set.h"

namespace accforge {

// `flags` are those of accforge_runtime.h.
class PresentTable {
 public:
  explicit PresentTable(DeviceLink &link)
      : link_(link),
        shares_memory_(link.device().shares_memory()),
        mappings_(link, [this] { retarget_attachments(); }) {}

  // ---- Data actions, in present_table.cpp ----
  Address enter(int flags, const Section &section, Queue queue);
  void exit(int flags, const Section &section, Queue queue);
  // Removes the copies of memory that the host deallocates, regardless of their reference counts.
  void remove_overlapping(const Extent &host);
  void update(int flags, const Section &section, Queue queue);
  bool is_present(const Section &section);

  using Origin = MappingOrigin;
  // Uses device memory that the table does not own. No reference count ever removes it.
  void bind(const Section &section, Address device, Origin origin);
  void unbind(Address host);
  // Clauses on `host` will use this device memory in place of new memory.
  void reserve(const Extent &host, Address device) { mappings_.reserve(host, device); }
  void remove_non_global_mappings();

  // ---- Address translation, in present_table_addresses.cpp ----
  Address get_device_address(int flags, const Section &section);
  Address get_host_address(Address device);
  void merge_sections(const Section &variable);
  // Both are called for each launch, after its arguments were looked up.
  void prepare_launch(Queue queue);
  void finish_launch(Queue queue);

  // ---- Pointers, in present_table_attachments.cpp ----
  void attach(const Section &pointer_variable, Queue queue);
  void detach(int flags, Address pointer_variable, Queue queue);
  // Each launch attaches `pointer_variable`, a pointer or allocatable in `declare link`, to whatever target is present
  // then.
  void link_pointer(const Section &pointer_variable);

 private:
  struct Attachment {
    std::string host_value;  // of the pointer or descriptor, when it was attached
    std::shared_ptr<Allocation> target;
    std::int64_t count = 0;
  };
  struct LinkedPointer {
    Extent pointer_variable;
    std::string device_value;  // empty if it is not known
  };
  // A contiguous copy, for one launch, of sections that cannot be merged.
  struct StagingBuffer {
    Mappings mappings;
    std::shared_ptr<Allocation> allocation;
  };
  // Those of the calling thread's next launch.
  static std::vector<StagingBuffer> &get_staging_buffers();

  [[noreturn]] static void fail_absent(const Section &section);
  [[noreturn]] static void fail_partly_present(const Section &section, const Mapping &part);
  // Tolerates elements in the gaps of a strided mapping, which are not copied.
  static void require_present(const Section &section, const Mappings &parts);
  Mapping &create_mapping(int flags, const Section &section, const Mappings &parts, Queue queue);
  void remove(Mapping &mapping, Queue queue);
  void transfer(Direction direction, std::vector<Extent> runs, Address offset, const std::string &label, Queue queue);
  void transfer_present(Direction direction, const Section &section, const Mappings &parts, Queue queue);

  void begin_launch();
  static const StagingBuffer *find_staging_buffer(const Mapping &mapping);
  static Address get_launch_offset(const Mapping &mapping);
  void create_staging_buffer(Mappings mappings);

  void store_pointer(Address pointer_variable, std::string value, Queue queue);
  void retarget_attachments();
  void merge_attached_sections();
  void record_unmerged_target(Address target);
  void redirect_attachments(const StagingBuffer &buffer, bool to_buffer, Queue queue);
  void update_linked_pointers(Queue queue);
  void erase_attachments(const Extent &extent);
  std::vector<Extent> exclude_attachments(std::vector<Extent> runs) const;

  DeviceLink &link_;
  // Then all data is present at its own address, and the table stays empty.
  bool shares_memory_;
  MappingSet mappings_;
  std::map<Address, Attachment> attachments_;
  // The base addresses of attached arrays whose sections may be in several allocations.
  std::set<Address> unmerged_targets_;
  std::vector<LinkedPointer> linked_pointers_;
};

}  // namespace accforge
