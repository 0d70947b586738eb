// Integer and floating-point operations whose MLIR meaning C++ has no operator for.

// af_ceil_div: signed division that rounds up.
template <class T> ACCFORGE_FN T af_ceil_div(T a, T b) { return a / b + (a % b != 0 && (a < 0) == (b < 0)); }

// af_floor_div: signed division that rounds down.
template <class T> ACCFORGE_FN T af_floor_div(T a, T b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }

// af_modulo: the remainder of a division that rounds down.
ACCFORGE_FN i64 af_modulo(i64 a, i64 b) { return a - af_floor_div(a, b) * b; }

// af_high_product: the bits of the 128-bit product above the lowest `width`.
ACCFORGE_FN u64 af_high_product(u64 a, u64 b, int width, bool is_signed) {
#ifdef __CUDACC__
  u64 high = __umul64hi(a, b);
#else
  u64 high = u64((unsigned __int128)a * b >> 64);
#endif
  if (is_signed) high -= (i64(a) < 0 ? b : 0) + (i64(b) < 0 ? a : 0);
  return width == 64 ? high : high << (64 - width) | (a * b) >> (width & 63);
}

// af_count_ones: the number of set bits.
ACCFORGE_FN int af_count_ones(u64 x) {
#ifdef __CUDACC__
  return __popcll(x);
#else
  return __builtin_popcountll(x);
#endif
}

// af_leading_zeros: 64 for zero.
ACCFORGE_FN int af_leading_zeros(u64 x) {
#ifdef __CUDACC__
  return __clzll(x);
#else
  return x ? __builtin_clzll(x) : 64;
#endif
}

// af_power: one times base to the nth power, by repeated squaring.
template <class T> ACCFORGE_FN T af_power(T one, T base, u64 n) {
  for (; n; n >>= 1, base = base * base)
    if (n & 1) one = one * base;
  return one;
}

// af_integer_power: wraps, and rounds a negative power towards zero.
ACCFORGE_FN u64 af_integer_power(i64 base, i64 n) {
  if (n < 0) return base == 1 || base == -1 ? (n & 1 ? base : 1) : 0;
  return af_power<u64>(1, base, n);
}

// af_powi: a float to an integer power.
template <class T> ACCFORGE_FN T af_powi(T base, i64 n) {
  return n < 0 ? 1 / af_power<T>(1, base, 0 - u64(n)) : af_power<T>(1, base, n);
}

// af_product: a product that is rounded, never fused with a sum.
#ifdef __CUDACC__
ACCFORGE_FN f32 af_product(f32 a, f32 b) { return __fmul_rn(a, b); }
ACCFORGE_FN f64 af_product(f64 a, f64 b) { return __dmul_rn(a, b); }
#else
ACCFORGE_FN f32 af_product(f32 a, f32 b) { return a * b; }
ACCFORGE_FN f64 af_product(f64 a, f64 b) { return a * b; }
#endif

// af_minimum: a NaN wins, and -0 is less than +0.
template <class T> ACCFORGE_FN T af_minimum(T a, T b) {
  return a != a || a < b || (a == b && af_bits<i32>(f32(a)) < 0) ? a : b;
}

// af_maximum: a NaN wins, and +0 is greater than -0.
template <class T> ACCFORGE_FN T af_maximum(T a, T b) {
  return a != a || a > b || (a == b && af_bits<i32>(f32(a)) >= 0) ? a : b;
}

// af_narrow_float: a 16-bit float with `digits` fraction bits. It computes as f32 and rounds to nearest even.
template <int digits> struct af_narrow_float {
  static constexpr int bias = (1 << (14 - digits)) - 1, infinity = 0x7fff >> digits << digits;
  u16 bits;
  af_narrow_float() = default;
  ACCFORGE_FN explicit af_narrow_float(f64 x) {
    const u64 wide = af_bits<u64>(x);
    const int exponent = int(wide >> 52 & 0x7ff) - 1023, scale = exponent < 1 - bias ? 1 - bias : exponent;
    int magnitude = x != x ? infinity | 1 << (digits - 1) : infinity;
    if (exponent <= bias) magnitude = ((scale + bias - 1) << digits) + int(rint(ldexp(fabs(x), digits - scale)));
    bits = u16(wide >> 63 << 15 | magnitude);
  }
  ACCFORGE_FN operator f32() const {
    const int field = (bits & 0x7fff) >> digits, fraction = bits & ((1 << digits) - 1);
    f32 magnitude = af_bits<f32>(0x7f800000 | fraction << (23 - digits));
    if ((bits & infinity) != infinity)
      magnitude = ldexpf(f32(field ? fraction | 1 << digits : fraction), (field ? field : 1) - bias - digits);
    return bits >> 15 ? -magnitude : magnitude;
  }
};

// af_f16: IEEE half precision.
using af_f16 = af_narrow_float<10>;

// af_bf16: the upper half of an f32.
using af_bf16 = af_narrow_float<7>;
