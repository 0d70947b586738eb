#include "device_link.h"

#include <cstdio>
#include <cstring>
#include <numeric>

#include "../common/report.h"
#include "../include/accforge_runtime.h"
#include "section.h"

namespace accforge {
namespace {

constexpr std::size_t max_logged_events = 100000;
// One more copy costs about as much as moving this many bytes.
constexpr std::size_t copy_overhead_bytes = 16 * 1024;
constexpr std::size_t fill_chunk_bytes = 1 << 20;

const char *get_current_location() { return current_location ? current_location : ""; }

Extent get_span(const std::vector<Extent> &runs) {
  return std::accumulate(runs.begin(), runs.end(), Extent{}, join_extents);
}

// Whether one copy of the span costs less than a copy of each run.
bool should_copy_span(const std::vector<Extent> &runs) {
  return runs.size() > 2 && get_span(runs).bytes < runs.size() * copy_overhead_bytes;
}

void print_notification(const std::string &event) {
  bool has_location = *get_current_location();
  std::fprintf(stderr, "accforge: %s%s%s\n", event.c_str(), has_location ? " at " : "", get_current_location());
}

}  // namespace

Address DeviceLink::allocate(std::size_t bytes, const std::string &label) {
  Address address = try_allocate(bytes, label);
  if (!address) fail(concat("out of device memory: cannot allocate ", bytes, " bytes for ", label), FailureKind::limit);
  return address;
}

Address DeviceLink::try_allocate(std::size_t bytes, const std::string &label) {
  Address address = device_.allocate(bytes, label);
  if (address) allocations_[address] = {address, bytes};
  return address;
}

void DeviceLink::free(Address address, Queue queue) {
  // As in CUDA, a synchronous free waits for all work.
  if (resolve_queue(queue) == ACCFORGE_SYNC) queues.wait_all(ACCFORGE_SYNC);
  queues.submit(queue, [this, address] {
    if (!allocations_.erase(address)) fail("this pointer is not a live device allocation");
    device_.free(address);
  });
}

Extent DeviceLink::get_global(const std::string &module, const std::string &symbol) {
  Extent extent = device_.get_global(module, symbol);
  if (!extent.begin && options_.is_linked_late) return {};
  if (!extent.begin) fail(concat("the device module '", module, "' has no global '", symbol, "'"));
  return allocations_[extent.begin] = extent;
}

Extent DeviceLink::find_allocation(Address address) const {
  auto found = find_containing_entry(allocations_, address, [](const Extent &extent) { return extent; });
  return found == allocations_.end() ? device_.find_foreign_allocation(address) : found->second;
}

bool DeviceLink::try_count_log_event() {
  if (!is_reporting()) return false;
  if (logged_event_count_ == max_logged_events) write_record({"log_full"});
  return logged_event_count_++ < max_logged_events;
}

std::int64_t DeviceLink::get_elapsed_nanoseconds() const {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start_time_).count();
}

void DeviceLink::copy(Direction direction, const Extent &host, Address offset) {
  if (direction == Direction::to_device)
    device_.copy_to_device(host.begin + offset, to_pointer(host.begin), host.bytes);
  else device_.copy_to_host(to_pointer(host.begin), host.begin + offset, host.bytes);
}

void DeviceLink::copy_through_buffer(Direction direction, const std::vector<Extent> &runs, Extent span,
                                     Address offset) {
  std::vector<char> buffer(span.bytes);
  device_.copy_to_host(buffer.data(), span.begin + offset, span.bytes);
  for (const Extent &run : runs) {
    char *staged = &buffer[run.begin - span.begin];
    if (direction == Direction::to_device) std::memcpy(staged, to_pointer(run.begin), run.bytes);
    else std::memcpy(to_pointer(run.begin), staged, run.bytes);
  }
  if (direction == Direction::to_device) device_.copy_to_device(span.begin + offset, buffer.data(), span.bytes);
}

void DeviceLink::transfer(Direction direction, std::vector<Extent> runs, Address offset, Queue queue,
                          const std::string &label, bool is_kernel_argument) {
  if (runs.empty()) return;
  queues.submit(queue, [=, runs = std::move(runs)] {
    std::int64_t start = get_elapsed_nanoseconds();
    std::size_t bytes = 0;
    for (const Extent &run : runs) bytes += run.bytes;
    // The buffer also rewrites the device's bytes between the runs, which another thread's kernel may be changing.
    bool may_use_buffer = direction == Direction::to_host || !launches.is_other_thread_launching();
    if (may_use_buffer && should_copy_span(runs)) copy_through_buffer(direction, runs, get_span(runs), offset);
    else
      for (const Extent &run : runs) copy(direction, run, offset);
    if (direction == Direction::to_device && !is_kernel_argument) device_.wait_for_copies();
    if (options_.prints_notifications && !device_.shares_memory())
      print_notification(concat("copy ", label, label.empty() ? "" : " ",
                                direction == Direction::to_device ? "to device" : "to host", ", ", bytes, " bytes"));
    if (try_count_log_event())
      write_record({"copy", direction == Direction::to_device ? "to_device" : "to_host", std::to_string(bytes), label,
                    std::to_string(start), std::to_string(get_elapsed_nanoseconds() - start), get_current_location()});
  });
}

void DeviceLink::store(Address to, std::string bytes, Queue queue) {
  queues.submit(queue, [=, bytes = std::move(bytes)] {
    device_.copy_to_device(to, bytes.data(), bytes.size());
    device_.wait_for_copies();
  });
}

void DeviceLink::fill(Extent extent, const std::string &pattern, Queue queue) {
  queues.submit(queue, [=] {
    std::string chunk = pattern;
    while (chunk.size() < std::min(extent.bytes, fill_chunk_bytes)) chunk += chunk;
    for (Address address = extent.begin; address < extent.end(); address += chunk.size())
      device_.copy_to_device(address, chunk.data(), std::min(chunk.size(), extent.end() - address));
    device_.wait_for_copies();
  });
}

void DeviceLink::copy_within(Address to, Address from, std::size_t bytes, Queue queue) {
  queues.submit(queue, [=] {
    std::vector<char> buffer(bytes);
    device_.copy_to_host(buffer.data(), from, bytes);
    device_.copy_to_device(to, buffer.data(), bytes);
    device_.wait_for_copies();
  });
}

void DeviceLink::copy_runs_within(std::vector<Extent> runs, Address to_offset, Address from_offset, Queue queue) {
  if (!should_copy_span(runs) || launches.is_other_thread_launching()) {
    for (const Extent &run : runs) copy_within(run.begin + to_offset, run.begin + from_offset, run.bytes, queue);
    return;
  }
  queues.submit(queue, [=, runs = std::move(runs)] {
    Extent span = get_span(runs);
    std::vector<char> source(span.bytes), target(span.bytes);
    device_.copy_to_host(source.data(), span.begin + from_offset, span.bytes);
    device_.copy_to_host(target.data(), span.begin + to_offset, span.bytes);
    for (const Extent &run : runs)
      std::memcpy(&target[run.begin - span.begin], &source[run.begin - span.begin], run.bytes);
    device_.copy_to_device(span.begin + to_offset, target.data(), span.bytes);
    device_.wait_for_copies();
  });
}

void DeviceLink::launch(Launch launch, Queue queue) {
  check_launch_limits(launch);
  queues.submit_kernel(queue, [this, launch = std::move(launch)] {
    auto format_shape = [](auto &size) { return concat(size[0], 'x', size[1], 'x', size[2]); };
    if (options_.prints_notifications)
      print_notification(concat("launch ", launch.kernel, ", grid ", format_shape(launch.grid), ", block ",
                                format_shape(launch.block)));
    std::int64_t start = get_elapsed_nanoseconds();
    double seconds = device_.launch(launch);
    auto format_sizes = [](auto &size) { return concat(size[0], ' ', size[1], ' ', size[2]); };
    if (try_count_log_event())
      write_record({"launch", launch.kernel, format_sizes(launch.grid), format_sizes(launch.block),
                    std::to_string(start), concat(seconds), get_current_location()});
  });
}

void DeviceLink::finish() {
  queues.wait_all(ACCFORGE_SYNC);
  device_.synchronize();
}

}  // namespace accforge
