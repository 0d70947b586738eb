// Atomic accesses. Each one that writes returns the old value.

// af_is_local: whether memory belongs to one thread. A GPU's atomic instructions fault there.
ACCFORGE_FN bool af_is_local(const void *address) { return __isLocal(address); }

// af_replace: a plain exchange.
template <class T> ACCFORGE_FN T af_replace(T *address, T value) {
  const T old = *address;
  *address = value;
  return old;
}

// af_locked_update: for values that no compare-and-swap covers. The address picks one of a few locks.
static __device__ u32 af_locks[64];
template <class T, class F> ACCFORGE_FN T af_locked_update(T *address, F update) {
  u32 *lock = &af_locks[u64(address) / sizeof(T) % 64];
  volatile u8 *bytes = (volatile u8 *)address;
  T old;
  while (atomicCAS(lock, 0u, 1u) != 0) {}
  __threadfence();
  for (u32 i = 0; i < sizeof(T); ++i) ((u8 *)&old)[i] = bytes[i];
  const T next = update(old);
  for (u32 i = 0; i < sizeof(T); ++i) bytes[i] = ((const u8 *)&next)[i];
  __threadfence();
  atomicExch(lock, 0u);
  return old;
}

// af_word_update: swaps the aligned word that holds the value until no other thread has come between.
template <class Word, class T, class F> ACCFORGE_FN T af_word_update(T *address, F update) {
  const u32 skip = sizeof(T) < sizeof(Word) ? u64(address) % sizeof(Word) : 0;
  const Word mask = ~Word(0) >> 8 * (sizeof(Word) - sizeof(T)) << 8 * skip;
  Word *word = (Word *)((u8 *)address - skip);
  for (Word seen = *(volatile Word *)word;;) {
    Word bits = seen >> 8 * skip;
    T old;
    memcpy(&old, &bits, sizeof old);
    const T next = update(old);
    memcpy(&bits, &next, sizeof next);
    const Word found = atomicCAS(word, seen, (seen & ~mask) | (bits << 8 * skip & mask));
    if (found == seen) return old;
    seen = found;
  }
}

// af_atomic_update: replaces x with update(x).
template <class T, class F> ACCFORGE_FN T af_atomic_update(T *address, F update) {
  if (af_is_local(address)) return af_replace(address, T(update(*address)));
  if constexpr (sizeof(T) <= 4 && alignof(T) == sizeof(T)) return af_word_update<u32>(address, update);
  else if constexpr (sizeof(T) == 8 && alignof(T) == 8) return af_word_update<u64>(address, update);
  else {
    if constexpr (sizeof(T) == 8)
      if (u64(address) % 8 == 0) return af_word_update<u64>(address, update);
    return af_locked_update(address, update);
  }
}

// af_atomic_load: an aligned load is atomic in itself.
template <class T> ACCFORGE_FN T af_atomic_load(T *address) {
  if constexpr (alignof(T) != sizeof(T) || sizeof(T) > 8) return af_atomic_update(address, [](T old) { return old; });
  else if constexpr (sizeof(T) == 1) return af_bits<T>(*(volatile u8 *)address);
  else if constexpr (sizeof(T) == 2) return af_bits<T>(*(volatile u16 *)address);
  else if constexpr (sizeof(T) == 4) return af_bits<T>(*(volatile u32 *)address);
  else return af_bits<T>(*(volatile u64 *)address);
}

// af_atomic_exchange: stores a value.
template <class T> ACCFORGE_FN T af_atomic_exchange(T *address, T value) {
  if (af_is_local(address)) return af_replace(address, value);
  if constexpr (sizeof(T) == 4 && alignof(T) == 4) return af_bits<T>(atomicExch((u32 *)address, af_bits<u32>(value)));
  else if constexpr (sizeof(T) == 8 && alignof(T) == 8) return af_bits<T>(atomicExch((u64 *)address, af_bits<u64>(value)));
  else return af_atomic_update(address, [=](T) { return value; });
}

// af_atomic_add: a sum, in one instruction.
template <class T> ACCFORGE_FN T af_atomic_add(T *address, T value) {
  return af_is_local(address) ? af_replace<T>(address, *address + value) : atomicAdd(address, value);
}

// af_atomic_sum_f32: the instruction flushes subnormal numbers to zero, which cannot show from a value of 2^-101 up.
ACCFORGE_FN float af_atomic_sum_f32(float *address, float value) {
  if (!(value < 0x1p-101f && value > -0x1p-101f)) return af_atomic_add(address, value);
  const float old = af_atomic_load(address);
  if (af_bits<u32>(old + value) == af_bits<u32>(old)) return old;
  return af_atomic_update(address, [=](float current) { return current + value; });
}

// af_atomic_and: a bitwise and, in one instruction.
template <class T> ACCFORGE_FN T af_atomic_and(T *address, T value) {
  return af_is_local(address) ? af_replace<T>(address, *address & value) : atomicAnd(address, value);
}

// af_atomic_or: a bitwise or, in one instruction.
template <class T> ACCFORGE_FN T af_atomic_or(T *address, T value) {
  return af_is_local(address) ? af_replace<T>(address, *address | value) : atomicOr(address, value);
}

// af_atomic_xor: a bitwise exclusive or, in one instruction.
template <class T> ACCFORGE_FN T af_atomic_xor(T *address, T value) {
  return af_is_local(address) ? af_replace<T>(address, *address ^ value) : atomicXor(address, value);
}

// af_atomic_min: a minimum, in one instruction.
template <class T> ACCFORGE_FN T af_atomic_min(T *address, T value) {
  return af_is_local(address) ? af_replace<T>(address, value < *address ? value : *address) : atomicMin(address, value);
}

// af_atomic_max: a maximum, in one instruction.
template <class T> ACCFORGE_FN T af_atomic_max(T *address, T value) {
  return af_is_local(address) ? af_replace<T>(address, value > *address ? value : *address) : atomicMax(address, value);
}

// af_atomic_sub: a difference of unsigned integers.
template <class T> ACCFORGE_FN T af_atomic_sub(T *address, T value) { return af_atomic_add<T>(address, 0 - value); }
