// Complex numbers. The transcendental functions compute in f64.

// af_complex: laid out as two reals.
template <class T> struct af_complex {
  T re, im;
  template <class U> ACCFORGE_FN af_complex<U> as() const { return {U(re), U(im)}; }
  ACCFORGE_FN af_complex operator+(af_complex b) const { return {re + b.re, im + b.im}; }
  ACCFORGE_FN af_complex operator-(af_complex b) const { return {re - b.re, im - b.im}; }
  ACCFORGE_FN af_complex operator*(af_complex b) const {
    return {af_product(re, b.re) - af_product(im, b.im), af_product(re, b.im) + af_product(im, b.re)};
  }
};

// af_c64: a complex number of two f64.
using af_c64 = af_complex<f64>;

// af_complex_div: Smith's method, which avoids overflow in the squares.
template <class T> ACCFORGE_FN af_complex<T> af_complex_div(af_complex<T> a, af_complex<T> b) {
  if (b.re == 0 && b.im == 0) return {a.re / b.re, a.im / b.re};
  if (fabs(f64(b.re)) >= fabs(f64(b.im))) {
    const T ratio = b.im / b.re, scale = b.re + b.im * ratio;
    return {(a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale};
  }
  const T ratio = b.re / b.im, scale = b.im + b.re * ratio;
  return {(a.re * ratio + a.im) / scale, (a.im * ratio - a.re) / scale};
}

// af_complex_powi: a power by an integer.
template <class T> ACCFORGE_FN af_complex<T> af_complex_powi(af_complex<T> base, i64 n) {
  const af_complex<T> one = {1, 0};
  return n < 0 ? af_complex_div(one, af_power(one, base, 0 - u64(n))) : af_power(one, base, n);
}

// af_complex_exp: the exponential.
ACCFORGE_FN af_c64 af_complex_exp(af_c64 z) {
  const f64 size = exp(z.re);
  return {size * cos(z.im), z.im == 0 ? z.im : size * sin(z.im)};
}

// af_complex_expm1: exp(z) - 1, accurate near zero.
ACCFORGE_FN af_c64 af_complex_expm1(af_c64 z) {
  const f64 half = sin(z.im / 2);
  return {expm1(z.re) * cos(z.im) - 2 * half * half, z.im == 0 ? z.im : exp(z.re) * sin(z.im)};
}

// af_complex_log: the principal logarithm.
ACCFORGE_FN af_c64 af_complex_log(af_c64 z) { return {log(hypot(z.re, z.im)), atan2(z.im, z.re)}; }

// af_complex_log1p: log(1 + z), accurate near zero.
ACCFORGE_FN af_c64 af_complex_log1p(af_c64 z) {
  if (hypot(z.re, z.im) > 0.5) return af_complex_log({1 + z.re, z.im});
  return {log1p(z.re * (2 + z.re) + z.im * z.im) / 2, atan2(z.im, 1 + z.re)};
}

// af_complex_pow: the principal power.
ACCFORGE_FN af_c64 af_complex_pow(af_c64 a, af_c64 b) {
  if (b.re == 0 && b.im == 0) return {1, 0};
  if (a.re == 0 && a.im == 0 && b.re > 0) return {0, 0};
  return af_complex_exp(b * af_complex_log(a));
}

// af_complex_sqrt: the principal root.
ACCFORGE_FN af_c64 af_complex_sqrt(af_c64 z) {
  if (z.re == 0 && z.im == 0) return {0, z.im};
  if (z.im == z.im && z.im - z.im != 0) return {fabs(z.im), z.im};
  const f64 large = sqrt(hypot(z.re / 2, z.im / 2) + fabs(z.re) / 2), small = fabs(z.im) / (2 * large);
  return {z.re < 0 ? small : large, copysign(z.re < 0 ? large : small, z.im)};
}

// af_complex_rsqrt: one over the root.
ACCFORGE_FN af_c64 af_complex_rsqrt(af_c64 z) { return af_complex_div<f64>({1, 0}, af_complex_sqrt(z)); }

// af_complex_sign: z over its magnitude.
ACCFORGE_FN af_c64 af_complex_sign(af_c64 z) {
  const f64 size = hypot(z.re, z.im);
  return size == 0 ? z : af_c64{z.re / size, z.im / size};
}

// af_complex_sin: the sine.
ACCFORGE_FN af_c64 af_complex_sin(af_c64 z) { return {sin(z.re) * cosh(z.im), cos(z.re) * sinh(z.im)}; }

// af_complex_cos: the cosine.
ACCFORGE_FN af_c64 af_complex_cos(af_c64 z) { return {cos(z.re) * cosh(z.im), -sin(z.re) * sinh(z.im)}; }

// af_complex_sinh: the hyperbolic sine.
ACCFORGE_FN af_c64 af_complex_sinh(af_c64 z) { return {sinh(z.re) * cos(z.im), cosh(z.re) * sin(z.im)}; }

// af_complex_cosh: the hyperbolic cosine.
ACCFORGE_FN af_c64 af_complex_cosh(af_c64 z) { return {cosh(z.re) * cos(z.im), sinh(z.re) * sin(z.im)}; }

// af_complex_tanh: the hyperbolic tangent. Far from the imaginary axis the usual formula would overflow.
ACCFORGE_FN af_c64 af_complex_tanh(af_c64 z) {
  const f64 s = sinh(z.re), c = cos(z.im);
  if (fabs(z.re) > 20) return {copysign(1.0, z.re), 4 * sin(z.im) * c * exp(-2 * fabs(z.re))};
  return {s * cosh(z.re) / (s * s + c * c), sin(z.im) * c / (s * s + c * c)};
}

// af_complex_tan: -i tanh(iz).
ACCFORGE_FN af_c64 af_complex_tan(af_c64 z) {
  const af_c64 turned = af_complex_tanh({-z.im, z.re});
  return {turned.im, -turned.re};
}

// af_complex_atan2: -i log((x + iy) / sqrt(x^2 + y^2)).
ACCFORGE_FN af_c64 af_complex_atan2(af_c64 y, af_c64 x) {
  const af_c64 angle = af_complex_log(af_complex_div<f64>({x.re - y.im, x.im + y.re}, af_complex_sqrt(x * x + y * y)));
  return {angle.im, -angle.re};
}
