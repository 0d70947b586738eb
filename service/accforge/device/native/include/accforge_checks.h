// The checks that host code and emulated kernels share.
#pragma once

extern "C" {
[[noreturn]] void accforge_fail_at(const char *message, const char *file, int line);
[[noreturn]] void accforge_fail_index(long long index, long long extent, const char *file, int line);
}

template <class Index> inline Index accforge_checked_index(Index index, long long extent, const char *file, int line) {
  if (static_cast<long long>(index) < 0 || static_cast<long long>(index) >= extent)
    accforge_fail_index(index, extent, file, line);
  return index;
}

#define ACCFORGE_INDEX(...) accforge_checked_index(__VA_ARGS__, __FILE__, __LINE__)
#define ACCFORGE_FAIL(message) accforge_fail_at(message, __FILE__, __LINE__)
