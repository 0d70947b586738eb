// Reserved address space, which faults until it is unprotected.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "device.h"
#include "report.h"

namespace accforge {

inline std::size_t get_page_size() { return getpagesize(); }

inline Extent reserve_pages(std::size_t bytes) {
  bytes = round_up(bytes, get_page_size());
  void *pages = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) fail_with_errno("reserve memory", FailureKind::limit);
  return {to_address(pages), bytes};
}

inline void protect_pages(Extent extent, int protection) {
  Address first = extent.begin / get_page_size() * get_page_size();
  if (mprotect(to_pointer(first), extent.end() - first, protection)) fail_with_errno("map memory", FailureKind::limit);
}

// These apply to every page that overlaps `extent`.
inline void unprotect_pages(Extent extent) { protect_pages(extent, PROT_READ | PROT_WRITE); }
inline void revoke_page_access(Extent extent) { protect_pages(extent, PROT_NONE); }

// Releases the pages that are entirely inside `extent`.
inline void discard_pages(Extent extent) {
  Address first = round_up(extent.begin, get_page_size()), end = extent.end() / get_page_size() * get_page_size();
  if (first < end) madvise(to_pointer(first), end - first, MADV_DONTNEED);
}

}  // namespace accforge
