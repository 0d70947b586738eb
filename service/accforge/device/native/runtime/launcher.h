// Collects the arguments of the calling thread's next launch, and the copies before and after it.
#pragma once

#include "program_memory.h"
#include "section.h"

namespace accforge {

class Launcher {
 public:
  Launcher(DeviceLink &link, const ProgramMemory &memory) : link_(link), memory_(memory) {}

  static void add_bytes(const void *value, std::size_t bytes, std::size_t alignment);
  template <class T> static void add(T value) { add_bytes(&value, sizeof value, alignof(T)); }
  void add_pointer(Address pointer);
  void add_read_only(Extent memory);
  Address create_private_copy(const Section &section, Queue queue);
  void launch(Launch launch, Queue queue);

 private:
  DeviceLink &link_;
  const ProgramMemory &memory_;
};

}  // namespace accforge
