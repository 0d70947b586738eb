#include "remote.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <utility>

#include "../common/report.h"

namespace accforge {
namespace {

constexpr std::size_t max_small_block_bytes = 64 * 1024;
constexpr std::size_t max_free_list_size = 256;
constexpr std::size_t max_cached_content_bytes = 4096;

struct LaunchSizes {
  std::array<std::int64_t, 3> grid, block;
  std::int64_t shared_bytes;
};

[[noreturn]] void fail_malformed_request() { fail("the program sent a malformed request to the device"); }

// Removes the text up to the next NUL, and that NUL.
std::string take_name(std::string &data) {
  std::size_t end = data.find('\0');
  if (end == std::string::npos) fail_malformed_request();
  std::string name = data.substr(0, end);
  data.erase(0, end + 1);
  return name;
}

Launch read_launch(std::string data) {
  LaunchSizes sizes;
  if (data.copy(reinterpret_cast<char *>(&sizes), sizeof sizes) != sizeof sizes) fail_malformed_request();
  data.erase(0, sizeof sizes);
  return {take_name(data), take_name(data), sizes.grid, sizes.block, sizes.shared_bytes, data};
}

Reply handle_request(Device &device, const Request &request, char *window) {
  auto data = [&] { return std::string(window, request.window_bytes); };
  switch (request.operation) {
    case Operation::allocate: return {device.allocate(request.value, data())};
    case Operation::free: device.free(request.value); return {};
    case Operation::copy_to_device: device.copy_to_device(request.value, window, request.window_bytes); return {};
    case Operation::copy_to_host: device.copy_to_host(window, request.value, request.window_bytes); return {};
    case Operation::launch: return {std::uint64_t(device.launch(read_launch(data())) * 1e9)};
    case Operation::synchronize: device.synchronize(); return {};
    case Operation::global: {
      std::string names = data(), module = take_name(names);
      Extent extent = device.get_global(module, take_name(names));
      return {extent.begin, extent.bytes};
    }
  }
  fail_malformed_request();
}

}  // namespace

Channel::Channel(int incoming, int outgoing, int window_descriptor)
    : incoming(incoming), outgoing(outgoing), window_bytes(lseek(window_descriptor, 0, SEEK_END)) {
  window = static_cast<char *>(mmap(nullptr, window_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, window_descriptor, 0));
  if (window == MAP_FAILED) fail_with_errno("map the device's window");
  close(window_descriptor);
}

void serve_device(Device &device, const Channel &channel) {
  for (Request request; read_all(channel.incoming, &request, sizeof request);) {
    if (request.window_bytes > channel.window_bytes) fail_malformed_request();
    Reply reply = handle_request(device, request, channel.window);
    std::fflush(stdout);
    write_all(channel.outgoing, &reply, sizeof reply);
  }
}

// A device that fails reports the cause itself and exits. This failure adds the source location.
Reply RemoteDevice::send_request(Request request) {
  Reply reply;
  if (!write_all(channel_.outgoing, &request, sizeof request) || !read_all(channel_.incoming, &reply, sizeof reply))
    fail("the device stopped");
  return reply;
}

Reply RemoteDevice::send_request(Operation operation, std::uint64_t value, std::string_view data) {
  return send_request({operation, value, data.copy(channel_.window, channel_.window_bytes)});
}

Address RemoteDevice::allocate(std::size_t bytes, const std::string &name) {
  auto free_block = free_list_.extract({bytes, name});
  Address address = free_block ? free_block.mapped() : send_request(Operation::allocate, bytes, name)[0];
  if (!address && !free_list_.empty()) {
    release_free_list();
    return allocate(bytes, name);
  }
  if (address && bytes <= max_small_block_bytes) small_blocks_[address] = {bytes, name};
  return address;
}

void RemoteDevice::free(Address address) {
  if (auto block = small_blocks_.extract(address)) {
    if (free_list_.size() == max_free_list_size) release_free_list();
    free_list_.emplace(std::move(block.mapped()), address);
  } else {
    release_block(address);
  }
}

void RemoteDevice::release_block(Address address) {
  content_cache_.erase(address);
  send_request({Operation::free, address, 0});
}

void RemoteDevice::release_free_list() {
  for (const auto &[key, address] : std::exchange(free_list_, {})) release_block(address);
}

// Returns whether `to` already contains `data`. If not, updates the cache for the copy that follows.
bool RemoteDevice::check_and_update_content_cache(Address to, std::string_view data) {
  auto after = small_blocks_.upper_bound(to);
  if (after == small_blocks_.begin()) return false;
  const auto &[begin, key] = *std::prev(after);
  if (to - begin >= key.first) return false;
  if (to != begin || data.size() != key.first || data.size() > max_cached_content_bytes) {
    content_cache_.erase(begin);
    return false;
  }
  return std::exchange(content_cache_[begin], data) == data;
}

void RemoteDevice::invalidate_content_cache(const Launch &launch) {
  for (auto entry = content_cache_.begin(); entry != content_cache_.end();) {
    auto contains_entry = [&](const Extent &extent) { return extent.contains(entry->first, entry->second.size()); };
    bool is_free = !small_blocks_.count(entry->first);
    bool is_valid =
        is_free || std::any_of(launch.read_only_extents.begin(), launch.read_only_extents.end(), contains_entry);
    entry = is_valid ? std::next(entry) : content_cache_.erase(entry);
  }
}

void RemoteDevice::copy_to_device(Address to, const void *from, std::size_t bytes) {
  std::string_view data(static_cast<const char *>(from), bytes);
  if (check_and_update_content_cache(to, data)) return;
  for (std::size_t offset = 0; offset < bytes; offset += channel_.window_bytes)
    send_request(Operation::copy_to_device, to + offset, data.substr(offset));
}

void RemoteDevice::copy_to_host(void *to, Address from, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += channel_.window_bytes) {
    std::size_t chunk_bytes = std::min(bytes - offset, channel_.window_bytes);
    send_request({Operation::copy_to_host, from + offset, chunk_bytes});
    std::memcpy(static_cast<char *>(to) + offset, channel_.window, chunk_bytes);
  }
}

double RemoteDevice::launch(const Launch &launch) {
  std::fflush(stdout);  // the kernel prints to the same pipe
  invalidate_content_cache(launch);
  LaunchSizes sizes{launch.grid, launch.block, launch.shared_bytes};
  std::string data(reinterpret_cast<const char *>(&sizes), sizeof sizes);
  return send_request(Operation::launch, 0, data + launch.module + '\0' + launch.kernel + '\0' + launch.parameters)[0] /
         1e9;
}

void RemoteDevice::synchronize() { send_request({Operation::synchronize, 0, 0}); }

Extent RemoteDevice::get_global(const std::string &module, const std::string &symbol) {
  Reply reply = send_request(Operation::global, 0, module + '\0' + symbol + '\0');
  return {reply[0], reply[1]};
}

}  // namespace accforge
