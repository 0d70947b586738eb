// The part of the C library that generated code may call, declared here because <cmath> takes longer to compile
// than a kernel does. device/build/symbols.py holds the matching allow-list.
#pragma once

using size_t = __SIZE_TYPE__;

#define UNARY(name)                         \
  extern "C" double name(double) noexcept;  \
  extern "C" float name##f(float) noexcept; \
  inline float name(float x) { return name##f(x); }
#define BINARY(name)                               \
  extern "C" double name(double, double) noexcept; \
  extern "C" float name##f(float, float) noexcept; \
  inline float name(float x, float y) { return name##f(x, y); }
// clang-format off
UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(cbrt) UNARY(ceil) UNARY(cos)
UNARY(cosh) UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp10) UNARY(exp2) UNARY(expm1) UNARY(fabs) UNARY(floor) UNARY(j0)
UNARY(j1) UNARY(lgamma) UNARY(log) UNARY(log10) UNARY(log1p) UNARY(log2) UNARY(logb) UNARY(nearbyint) UNARY(rint)
UNARY(round) UNARY(sin) UNARY(sinh) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(tgamma) UNARY(trunc) UNARY(y0) UNARY(y1)
BINARY(atan2) BINARY(copysign) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot) BINARY(nextafter)
BINARY(pow) BINARY(remainder)
#undef UNARY
#undef BINARY
    // clang-format on

    extern "C" {
  double fma(double, double, double) noexcept;
  float fmaf(float, float, float) noexcept;
  double ldexp(double, int) noexcept;
  float ldexpf(float, int) noexcept;
  double scalbn(double, int) noexcept;
  float scalbnf(float, int) noexcept;
  double frexp(double, int *) noexcept;
  float frexpf(float, int *) noexcept;
  double jn(int, double) noexcept;
  float jnf(int, float) noexcept;
  double yn(int, double) noexcept;
  float ynf(int, float) noexcept;
  int ilogb(double) noexcept;
  int ilogbf(float) noexcept;
  long long llround(double) noexcept;
  long long llroundf(float) noexcept;
  long long llrint(double) noexcept;
  long long llrintf(float) noexcept;

  void *memcpy(void *, const void *, size_t) noexcept;
  void *memmove(void *, const void *, size_t) noexcept;
  void *memset(void *, int, size_t) noexcept;
  int memcmp(const void *, const void *, size_t) noexcept;
  int printf(const char *, ...);
}

inline float fma(float x, float y, float z) { return fmaf(x, y, z); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline float rsqrt(float x) { return rsqrtf(x); }
template <class Real> bool isnan(Real x) { return __builtin_isnan(x); }
template <class Real> bool isinf(Real x) { return __builtin_isinf(x); }
template <class Real> bool isfinite(Real x) { return __builtin_isfinite(x); }
template <class Real> bool signbit(Real x) { return __builtin_signbit(x); }
