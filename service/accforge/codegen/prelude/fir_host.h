// Helpers for Fortran's ALLOCATE and DEALLOCATE in host code.

// af_failure: flang's value for STAT=, and the message where there is no STAT=.
struct af_failure { i32 status; const char *message; };

// af_status: a failure ends the run unless the statement has STAT=.
inline i32 af_status(af_failure failure, bool has_stat, const char *file, int line) {
  if (failure.status && !has_stat) accforge_fail_at(failure.message, file, line);
  return failure.status;
}

// af_box_count: the number of elements; none where nothing is allocated.
template <int rank> i64 af_box_count(const af_box<rank> &box) {
  i64 count = box.head.base != nullptr;
  if constexpr (rank > 0)
    for (auto &dimension : box.dim) count *= dimension.extent;
  return count;
}

// af_box_element: by its number in array element order.
template <int rank> u8 *af_box_element(const af_box<rank> &box, i64 number) {
  u8 *element = box.head.base;
  if constexpr (rank > 0)
    for (auto &dimension : box.dim) {
      element += number % dimension.extent * dimension.stride;
      number /= dimension.extent;
    }
  return element;
}

// af_set_bounds: an allocatable that is allocated keeps its bounds. The attribute 1 is POINTER.
template <int rank> void af_set_bounds(af_box<rank> &box, i32 axis, i64 lower, i64 upper) {
  if (box.head.base && box.head.attribute != 1) return;
  box.dim[ACCFORGE_INDEX(axis, rank)] = {upper < lower ? 1 : lower, upper < lower ? 0 : upper - lower + 1, 0};
}

// af_allocate_box: memory for the bounds that have been set.
template <int rank> af_failure af_allocate_box(af_box<rank> &box, af_descriptor head, bool is_pointer) {
  if (box.head.base && !is_pointer) return {12, "the variable is already allocated"};
  box.head = head;
  i64 bytes = head.element_bytes;
  bool is_possible = true;
  if constexpr (rank > 0)
    for (auto &dimension : box.dim) {
      dimension.stride = bytes;
      is_possible &= !__builtin_mul_overflow(bytes, dimension.extent, &bytes);
    }
  if (is_possible) box.head.base = (u8 *)malloc(bytes ? bytes : 1);
  return {box.head.base ? 0 : 19, "out of heap memory"};
}

// af_fill_box: copies a scalar into each element, or an array of the same size.
template <int rank, int source_rank>
void af_fill_box(const af_box<rank> &box, const af_box<source_rank> &source, const char *file, int line) {
  const i64 count = af_box_count(box);
  if (source_rank && af_box_count(source) != count) accforge_fail_at("SOURCE= has another shape", file, line);
  for (i64 at = 0; at < count; ++at)
    memcpy(af_box_element(box, at), af_box_element(source, at), box.head.element_bytes);
}

// af_free_box: gives the memory back.
template <int rank> af_failure af_free_box(af_box<rank> &box) {
  if (!box.head.base) return {1, "the variable is not allocated"};
  free(box.head.base);
  box.head.base = nullptr;
  return {0, nullptr};
}

// af_same_elements: ASSOCIATED with a target, which is false for an empty array.
template <int rank> bool af_same_elements(const af_box<rank> &pointer, const af_box<rank> &target) {
  bool same = af_box_count(pointer) > 0 && pointer.head.base == target.head.base;
  if constexpr (rank > 0)
    for (int axis = 0; axis < rank; ++axis) {
      const auto &mine = pointer.dim[axis], &theirs = target.dim[axis];
      same = same && mine.extent == theirs.extent && (mine.extent == 1 || mine.stride == theirs.stride);
    }
  return same;
}
