#include "program_memory.h"

#include <cstring>

#include "../common/report.h"

namespace accforge {

void *allocate_on_host(std::int64_t bytes) {
  void *memory = bytes < 0 ? nullptr : std::malloc(std::max<std::int64_t>(bytes, 1));
  if (!memory) fail(concat("out of host memory: cannot allocate ", bytes, " bytes"), FailureKind::limit);
  return memory;
}

Address ProgramMemory::allocate_shared(std::size_t bytes, const std::string &label) {
  Address host = to_address(allocate_on_host(bytes));
  register_host({host, bytes}, label, true);
  return host;
}

void ProgramMemory::free(Address address, Queue queue) {
  auto found = registered_.find(address);
  if (found != registered_.end() && found->second.is_owned) {
    unregister_host(address, queue);
    link_.queues.submit(queue, [address] { std::free(to_pointer(address)); });
  } else if (address) {
    link_.free(address, queue);
  }
}

bool ProgramMemory::is_on_device(Extent extent) const {
  Extent allocation = link_.find_allocation(extent.begin);
  if (allocation.begin && !allocation.contains(extent.begin, extent.bytes))
    fail(concat("out-of-bounds access: ", extent.bytes, " bytes at offset ", extent.begin - allocation.begin,
                " of a device allocation that has ", allocation.bytes, " bytes"));
  return allocation.begin;
}

void ProgramMemory::copy(Address to, Address from, std::size_t bytes, Queue queue) {
  if (bytes == 0) return;
  bool to_device = is_on_device({to, bytes}), from_device = is_on_device({from, bytes});
  if (to_device && from_device) link_.copy_within(to, from, bytes, queue);
  else if (to_device) link_.transfer(Direction::to_device, {{from, bytes}}, to - from, queue, "");
  else if (from_device) link_.transfer(Direction::to_host, {{to, bytes}}, from - to, queue, "");
  else link_.queues.submit(queue, [=] { std::memmove(to_pointer(to), to_pointer(from), bytes); });
}

void ProgramMemory::fill(Extent extent, const std::string &pattern, Queue queue) {
  if (is_on_device(extent)) return link_.fill(extent, pattern, queue);
  link_.queues.submit(queue, [=] {
    for (Address address = extent.begin; address < extent.end(); address += pattern.size())
      pattern.copy(to_pointer(address), pattern.size());
  });
}

void ProgramMemory::register_host(Extent host, const std::string &label, bool is_owned) {
  if (host.bytes == 0 && !is_owned) return;
  auto next = registered_.lower_bound(host.begin);
  if (find_registered_range(host.begin) || (next != registered_.end() && next->first < host.end()))
    fail(concat(label, " is already registered"));
  registered_[host.begin] = {host, link_.allocate(host.bytes, label), label, is_owned};
}

void ProgramMemory::unregister_host(Address host, Queue queue) {
  auto found = registered_.find(host);
  if (found == registered_.end()) fail("this host memory is not registered");
  link_.free(found->second.mirror, queue);
  registered_.erase(found);
}

const ProgramMemory::RegisteredRange *ProgramMemory::find_registered_range(Address address) const {
  auto found = find_containing_entry(registered_, address, [](const RegisteredRange &range) { return range.host; });
  return found == registered_.end() ? nullptr : &found->second;
}

}  // namespace accforge
