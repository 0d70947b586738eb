#include "launcher.h"

#include <algorithm>
#include <utility>

#include "../common/per_thread.h"
#include "../include/accforge_runtime.h"

namespace accforge {
namespace {

struct PendingLaunch {
  std::string parameters;
  std::vector<Extent> read_only_extents;
  std::map<Address, ProgramMemory::RegisteredRange> registered;
  std::map<Queue, std::vector<Address>> private_copies;
};

PendingLaunch &get_pending_launch() { return get_thread_instance<PendingLaunch>(); }

}  // namespace

void Launcher::add_bytes(const void *value, std::size_t bytes, std::size_t alignment) {
  std::string &parameters = get_pending_launch().parameters;
  parameters.resize(round_up(parameters.size(), alignment));
  parameters.append(static_cast<const char *>(value), bytes);
}

void Launcher::add_pointer(Address pointer) {
  if (const ProgramMemory::RegisteredRange *range = memory_.find_registered_range(pointer)) {
    get_pending_launch().registered[range->mirror] = *range;
    pointer += range->mirror - range->host.begin;
  }
  add(pointer);
}

void Launcher::add_read_only(Extent memory) {
  add_pointer(memory.begin);
  PendingLaunch &pending = get_pending_launch();
  for (const auto &[queue, copies] : pending.private_copies)
    if (std::count(copies.begin(), copies.end(), memory.begin)) memory = link_.find_allocation(memory.begin);
  pending.read_only_extents.push_back(memory);
}

Address Launcher::create_private_copy(const Section &section, Queue queue) {
  if (section.empty()) return section.base();
  Address copy = link_.allocate(section.span().bytes, section.label());
  get_pending_launch().private_copies[resolve_queue(queue)].push_back(copy);
  // The value is copied now: the host may change it before an async launch starts.
  Address offset = copy - section.span().begin;
  link_.transfer(Direction::to_device, section.runs(), offset, ACCFORGE_SYNC, section.label(),
                 /* is_kernel_argument */ true);
  return section.base() + offset;
}

void Launcher::launch(Launch launch, Queue queue) {
  PendingLaunch &pending = get_pending_launch();
  auto copy_registered = [&](Direction direction) {
    for (const auto &[mirror, range] : pending.registered)
      link_.transfer(direction, {range.host}, mirror - range.host.begin, queue, range.label);
  };
  launch.parameters = std::exchange(pending.parameters, {});
  launch.read_only_extents = std::exchange(pending.read_only_extents, {});
  copy_registered(Direction::to_device);
  link_.launch(std::move(launch), queue);
  copy_registered(Direction::to_host);
  pending.registered.clear();
  if (auto copies = pending.private_copies.extract(resolve_queue(queue)))
    for (Address copy : copies.mapped()) link_.free(copy, queue);
}

}  // namespace accforge
