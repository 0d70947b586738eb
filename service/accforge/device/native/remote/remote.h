// A device in another process. device/execution/protocol.py describes the messages, and serves them for PyCUDA.
#pragma once

#include <map>

#include "../common/device.h"

namespace accforge {

enum class Operation : std::uint64_t { allocate, free, copy_to_device, copy_to_host, launch, synchronize, global };

struct Request {
  Operation operation;
  std::uint64_t value;  // an address or a size
  std::uint64_t window_bytes;
};

using Reply = std::array<std::uint64_t, 2>;

// Two pipes for the messages, and a window of shared memory for their data.
struct Channel {
  // Maps the window and closes its descriptor.
  Channel(int incoming, int outgoing, int window_descriptor);

  int incoming, outgoing;
  char *window;
  std::size_t window_bytes;
};

class RemoteDevice final : public Device {
 public:
  explicit RemoteDevice(Channel channel) : channel_(channel) {}

  Address allocate(std::size_t bytes, const std::string &name) override;
  void free(Address address) override;
  void copy_to_device(Address to, const void *from, std::size_t bytes) override;
  void copy_to_host(void *to, Address from, std::size_t bytes) override;
  double launch(const Launch &launch) override;
  void synchronize() override;
  void release_cached_memory() override { release_free_list(); }
  Extent get_global(const std::string &module, const std::string &symbol) override;

 private:
  // The size and the name of an allocation.
  using AllocationKey = std::pair<std::size_t, std::string>;

  void release_block(Address address);
  void release_free_list();
  bool check_and_update_content_cache(Address to, std::string_view data);
  void invalidate_content_cache(const Launch &launch);
  Reply send_request(Request request);
  Reply send_request(Operation operation, std::uint64_t value, std::string_view data);

  Channel channel_;
  // A GPU takes longer to allocate and free than to run a small kernel. So small blocks, as each launch needs for its
  // reduction variables, descriptors and firstprivate data, go to `free_list_` and are reused for the same key.
  std::map<Address, AllocationKey> small_blocks_;
  std::multimap<AllocationKey, Address> free_list_;
  // The known contents of small blocks, so that an unchanged scalar or descriptor is not copied again.
  std::map<Address, std::string> content_cache_;
};

// Handles requests until the other end closes its pipe.
void serve_device(Device &device, const Channel &channel);

}  // namespace accforge
