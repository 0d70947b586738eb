// Helpers for the host code of a run.

// af_output: reports an array's shape, then its elements in row-major order. The lists have one spare place.
template <int rank>
void af_output(const void *first, i64 element_bytes, const i64 (&sizes)[rank + 1], const i64 (&strides)[rank + 1]) {
  i64 count = 1;
  for (int axis = 0; axis < rank; ++axis)
    if (sizes[axis] < 0 || __builtin_mul_overflow(count, sizes[axis], &count) || count >> 56)
      accforge_fail("a result has an impossible shape", nullptr);
  u8 *packed = (u8 *)accforge_host_allocate(count * element_bytes + 1, nullptr);
  for (i64 number = 0; number < count; ++number) {
    const u8 *element = (const u8 *)first;
    for (i64 axis = rank - 1, rest = number; axis >= 0; rest /= sizes[axis--])
      element += rest % sizes[axis] * strides[axis];
    memcpy(packed + number * element_bytes, element, element_bytes);
  }
  accforge_output(sizes, rank * sizeof(i64));
  accforge_output(packed, count * element_bytes);
  free(packed);
}

// af_decimal: appends a number to a text, and returns the new end.
inline char *af_decimal(char *end, i64 number) {
  if (number < 0) *end++ = '-';
  const u64 size = number < 0 ? -u64(number) : number;
  if (size >= 10) end = af_decimal(end, size / 10);
  *end = '0' + size % 10;
  return end + 1;
}

// af_fail_subscript: ends the run with a message in Fortran's terms.
__attribute__((cold, noinline)) inline void af_fail_subscript(i64 index, i64 lower, i64 upper, int dimension,
                                                              const char *file, int line) {
  char text[192], *end = text;
  const i64 numbers[] = {index, lower, upper, dimension}, *next = numbers;
  for (const char *letter = "the subscript # is outside the bounds #:# of dimension #"; *letter; ++letter)
    if (*letter == '#') end = af_decimal(end, *next++);
    else *end++ = *letter;
  *end = 0;
  accforge_fail_at(text, file, line);
}

// af_check_subscript: a negative extent is an assumed size, which has only a lower bound.
inline void af_check_subscript(i64 index, i64 lower, i64 extent, int dimension, const char *file, int line) {
  if (index < lower || (extent >= 0 && index - lower >= extent))
    af_fail_subscript(index, lower, lower + extent - 1, dimension, file, line);
}
