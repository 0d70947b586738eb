// Helpers for code from Fortran.

// af_array: an array as a value, in array element order.
template <class T, i64 count> struct af_array { T at[count]; };

// af_descriptor: how flang's descriptors start. An absent argument has version 0.
struct af_descriptor { u8 *base; i64 element_bytes; i32 version; u8 rank; i8 type; u8 attribute; u8 extra; };

// af_box: a descriptor with its dimensions. Strides are in bytes.
template <int rank> struct af_box {
  af_descriptor head;
  struct { i64 lower, extent, stride; } dim[rank];
};
template <> struct af_box<0> { af_descriptor head; };

// af_typed_box: a descriptor of a derived type, which also has room for the type's description.
template <int rank> struct af_typed_box : af_box<rank> { void *derived_type; i64 length; };

// af_section_extent: the number of subscripts in lower:upper:step.
ACCFORGE_FN i64 af_section_extent(i64 lower, i64 upper, i64 step) {
  const i64 count = (upper - lower + step) / step;
  return count < 0 ? 0 : count;
}

// af_is_contiguous: whether the first dimensions leave no gaps.
template <int rank> ACCFORGE_FN bool af_is_contiguous(const af_box<rank> &box, int dimensions) {
  i64 stride = box.head.element_bytes;
  bool packed = true;
  for (int axis = 0; axis < dimensions; ++axis) {
    packed = packed && (box.dim[axis].extent == 1 || box.dim[axis].stride == stride);
    stride *= box.dim[axis].extent;
  }
  return packed || stride == 0;
}

// af_float_class: 0 and 1 for NaNs, then 2 to 9 from negative infinity through the zeros to positive infinity.
template <class Bits, int fraction_bits, class Real> ACCFORGE_FN int af_float_class(Real number) {
  Bits bits;
  memcpy(&bits, &number, sizeof bits);
  const Bits size = bits & ~Bits(0) >> 1, normal = Bits(1) << fraction_bits, infinity = (~Bits(0) >> 1) - normal + 1;
  if (size > infinity) return size >= infinity + normal / 2;
  const int rank = (size != 0) + (size >= normal) + (size == infinity);
  return size == bits ? 6 + rank : 5 - rank;
}

// af_on_host: acc_on_device in host code. The `openacc` module numbers host 2, not_host 3, nvidia 4 and current 5.
ACCFORGE_FN bool af_on_host(i32 type) { return type == 2; }

// af_on_device: acc_on_device in a kernel. The host, too, can be the device that runs it.
#ifdef ACCFORGE_HOST_DEVICE
ACCFORGE_FN bool af_on_device(i32 type) { return type == 2 || type == 5; }
#else
ACCFORGE_FN bool af_on_device(i32 type) { return type == 3 || type == 4 || type == 5; }
#endif
