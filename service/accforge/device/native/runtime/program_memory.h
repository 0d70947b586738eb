// Memory that the program manages itself, outside the present table.
#pragma once

#include "device_link.h"

namespace accforge {

class ProgramMemory {
 public:
  explicit ProgramMemory(DeviceLink &link) : link_(link) {}

  Address allocate_shared(std::size_t bytes, const std::string &label);
  void free(Address address, Queue queue);
  void copy(Address to, Address from, std::size_t bytes, Queue queue);
  void fill(Extent extent, const std::string &pattern, Queue queue);

  // The host holds the data of a registered range. A device mirror replaces it during each launch, which works
  // on a device in another process too.
  struct RegisteredRange {
    Extent host;
    Address mirror;
    std::string label;
    bool is_owned;
  };
  void register_host(Extent host, const std::string &label, bool is_owned = false);
  void unregister_host(Address host, Queue queue);
  const RegisteredRange *find_registered_range(Address address) const;

 private:
  bool is_on_device(Extent extent) const;

  DeviceLink &link_;
  std::map<Address, RegisteredRange> registered_;
};

// Fails with `FailureKind::limit` when out of memory.
void *allocate_on_host(std::int64_t bytes);

}  // namespace accforge
