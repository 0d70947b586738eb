// CUDA's atomic functions. A thread is switched out only inside a check, so plain code after the check is atomic.
#pragma once

namespace accforge {

template <class T> struct Exactly {
  using Type = T;
};

template <class T, class Update> inline T atomically(T *address, Update update, const char *file, int line) {
  accforge_check_atomic(address, sizeof(T), file, line);
  T old = *address;
  *address = update(old);
  return old;
}

// A GPU's atomic sum of floats takes subnormal operands and results as zero.
template <class T> inline T flush_subnormal(T value) { return value; }
inline float flush_subnormal(float value) { return __builtin_fabsf(value) < __FLT_MIN__ ? 0 * value : value; }

}  // namespace accforge

#define ATOMIC(name, result)                                                                                 \
  template <class T> inline T name(T *address, typename accforge::Exactly<T>::Type value, ACCFORGE_CALLER) { \
    return accforge::atomically(address, [=]([[maybe_unused]] T old) { return result; }, file, line);        \
  }
ATOMIC(atomicAdd, accforge::flush_subnormal(T(accforge::flush_subnormal(old) + accforge::flush_subnormal(value))))
ATOMIC(atomicSub, old - value)
ATOMIC(atomicExch, value)
ATOMIC(atomicMin, value < old ? value : old)
ATOMIC(atomicMax, value > old ? value : old)
ATOMIC(atomicAnd, old &value)
ATOMIC(atomicOr, old | value)
ATOMIC(atomicXor, old ^ value)
ATOMIC(atomicInc, old >= value ? 0 : old + 1)
ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
#undef ATOMIC

template <class T>
inline T atomicCAS(T *address, typename accforge::Exactly<T>::Type expected, typename accforge::Exactly<T>::Type value,
                   ACCFORGE_CALLER) {
  return accforge::atomically(address, [=](T old) { return old == expected ? value : old; }, file, line);
}
