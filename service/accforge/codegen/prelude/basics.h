// Helpers for generated code. A translation unit gets only the paragraphs that it names.

// af_basics: scalar types, and the checks that cost nothing outside the emulator.
using i8 = signed char; using i16 = short; using i32 = int; using i64 = long long;
using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned; using u64 = unsigned long long;
using f32 = float; using f64 = double;
#ifdef __CUDACC__
#define ACCFORGE_FN __device__ __forceinline__
#define ACCFORGE_ALIGN(bytes) __align__(bytes)
#define ACCFORGE_NO_UNROLL _Pragma("unroll 1")
#define ACCFORGE_AT(...) (__VA_ARGS__)
#define ACCFORGE_READ(...) (__VA_ARGS__)
#define ACCFORGE_INLINE __attribute__((always_inline))
#define ACCFORGE_RESTRICT __restrict__
#define ACCFORGE_SPAN(pointer, bytes) (pointer)
#define ACCFORGE_INDEX(index, extent) (index)
#define ACCFORGE_FAIL(message) (printf("%s\n", message), __trap())
#else
#define ACCFORGE_FN inline
#define ACCFORGE_ALIGN(bytes) __attribute__((aligned(bytes)))
#define ACCFORGE_NO_UNROLL
#define ACCFORGE_INLINE
#define ACCFORGE_RESTRICT
#endif

// af_bits: the same bits as another type.
template <class To, class From> ACCFORGE_FN To af_bits(From from) {
  static_assert(sizeof(To) == sizeof(From), "the sizes differ");
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// af_memref: element (i, j) is base[offset + i * stride[0] + j * stride[1]].
template <class T, int rank> struct af_memref { T *base; i64 offset; i64 size[rank]; i64 stride[rank]; };
template <class T> struct af_memref<T, 0> { T *base; i64 offset; };

// af_allocate: heap memory, to be given back with free.
template <class T> ACCFORGE_FN T *af_allocate(i64 count) {
  const bool possible = u64(count) < (1ull << 62) / sizeof(T);
#ifdef ACCFORGE_HOST_ALLOCATE
  return (T *)ACCFORGE_HOST_ALLOCATE(possible ? count * sizeof(T) + !count : 1ull << 62);
#endif
  void *memory = possible ? malloc(count ? count * sizeof(T) : 1) : nullptr;
  if (!memory) ACCFORGE_FAIL("out of heap memory");
  return (T *)memory;
}

// af_allocate_aligned: heap memory that keeps the address for free just in front of the data.
template <class T> ACCFORGE_FN T *af_allocate_aligned(i64 count, u64 alignment) {
  if (alignment < 16) alignment = 16;
  T *memory = af_allocate<T>(count < 0 ? count : u64(count) + alignment / sizeof(T) + 1);
  void **data = (void **)((u64(memory) + alignment) & ~(alignment - 1));
  data[-1] = memory;
  return (T *)data;
}

// af_free_aligned: gives back aligned heap memory.
ACCFORGE_FN void af_free_aligned(void *data) { free(*ACCFORGE_AT((void **)data - 1)); }

// af_arena: automatic storage of dynamic size. It is on the heap, because a GPU's stack is small and unguarded.
struct af_arena {
  void **last = nullptr;
  template <class T> ACCFORGE_FN T *take(i64 count) {
    void **link = (void **)af_allocate<T>(count < 0 ? count : u64(count) + (15 + sizeof(T)) / sizeof(T));
    *link = last;
    last = link;
    return (T *)(link + 2);
  }
  ACCFORGE_FN ~af_arena() {
    while (void **link = last) {
      last = (void **)*link;
      free(link);
    }
  }
};
