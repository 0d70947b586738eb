// A `copy` clause may name a constant, also through a dummy argument. Copying it back would fault.
#pragma once

#include <link.h>

#include <algorithm>
#include <vector>

#include "section.h"

namespace accforge {

inline std::vector<Extent> find_read_only_segments() {
  std::vector<Extent> segments;
  auto add = [](dl_phdr_info *object, std::size_t, void *found) {
    for (int index = 0; index < object->dlpi_phnum; ++index) {
      const auto &header = object->dlpi_phdr[index];
      if (header.p_type == PT_GNU_RELRO || (header.p_type == PT_LOAD && !(header.p_flags & PF_W)))
        static_cast<std::vector<Extent> *>(found)->push_back({object->dlpi_addr + header.p_vaddr, header.p_memsz});
    }
    return 0;
  };
  dl_iterate_phdr(add, &segments);
  return segments;
}

inline bool is_constant(Address host) {
  static const auto &segments = *new std::vector<Extent>(find_read_only_segments());  // Outlives the exit handlers.
  return std::any_of(segments.begin(), segments.end(),
                     [&](const Extent &segment) { return segment.contains(host, 1); });
}

}  // namespace accforge
