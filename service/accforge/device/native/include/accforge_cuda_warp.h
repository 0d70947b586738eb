// CUDA's shuffles and votes. Which lane a shuffle reads follows PTX's `shfl.sync`.
#pragma once

namespace accforge {

template <class T> inline T shuffle(unsigned mask, T value, unsigned source, int width, const char *file, int line) {
  static_assert(sizeof(T) <= sizeof(unsigned long long), "a shuffle moves at most 8 bytes");
  if (width < 1 || width > int(warp_size) || (width & (width - 1)))
    accforge_fail_at("the width of a shuffle must be a power of two, at most 32", file, line);
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = accforge_warp_exchange(WarpOperation::shuffle, mask, bits, source, file, line);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

inline int own_lane() { return accforge_position.lane; }
inline int first_of_segment(int width) { return own_lane() & -width; }
inline int unless_past_segment(int lane, int width) {
  return lane < first_of_segment(width) + width ? lane : own_lane();
}

}  // namespace accforge

template <class T> inline T __shfl_sync(unsigned mask, T value, int lane, int width = 32, ACCFORGE_CALLER) {
  return accforge::shuffle(mask, value, accforge::first_of_segment(width) + (lane & (width - 1)), width, file, line);
}

template <class T> inline T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32, ACCFORGE_CALLER) {
  int source = accforge::own_lane() - int(delta & 31);
  if (source < accforge::first_of_segment(width)) source = accforge::own_lane();
  return accforge::shuffle(mask, value, source, width, file, line);
}

template <class T> inline T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32, ACCFORGE_CALLER) {
  int source = accforge::unless_past_segment(accforge::own_lane() + (delta & 31), width);
  return accforge::shuffle(mask, value, source, width, file, line);
}

template <class T> inline T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32, ACCFORGE_CALLER) {
  int source = accforge::unless_past_segment(accforge::own_lane() ^ (flip & 31), width);
  return accforge::shuffle(mask, value, source, width, file, line);
}

inline unsigned __ballot_sync(unsigned mask, int predicate, ACCFORGE_CALLER) {
  return accforge_warp_exchange(accforge::WarpOperation::vote, mask, predicate != 0, 0, file, line);
}
inline int __any_sync(unsigned mask, int predicate, ACCFORGE_CALLER) {
  return __ballot_sync(mask, predicate, file, line) != 0;
}
inline int __all_sync(unsigned mask, int predicate, ACCFORGE_CALLER) {
  return !__any_sync(mask, !predicate, file, line);
}

inline void __syncwarp(unsigned mask = 0xffffffff, ACCFORGE_CALLER) {
  accforge_warp_exchange(accforge::WarpOperation::synchronize, mask, 0, 0, file, line);
}

#define __activemask() accforge_active_lanes(__COUNTER__)
