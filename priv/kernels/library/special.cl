// Functions that tensors have beyond those of arrays, for a real or a complex T.
#ifdef KIND_F
// Polynomials that were fitted to erf_inv(x) / x, as a function of -log(1 - x^2). They reach as far as floats do.
OCL_INLINE float F(erf_inv_ratio)(float w) {
  const float u = w - 2.5f, v = sqrt(w) - 3;
  const float middle = 1.50140941f + u * (0.246640727f + u * (-4.17770771e-3f + u * (-1.25370745e-3f +
                       u * (2.18602203e-4f + u * (-4.39678524e-6f + u * (-3.52886195e-6f +
                       u * (3.43727407e-7f + u * 2.8534993e-8f)))))));
  const float tail = 2.83297706f + v * (1.00167418f + v * (9.43503808e-3f + v * (-7.6262434e-3f +
                     v * (5.76554285e-3f + v * (-3.65654263e-3f + v * (1.29224407e-3f +
                     v * (8.25192765e-5f + v * -1.5977725e-4f)))))));
  return w < 5 ? middle : tail;
}

OCL_INLINE T F(erf_inv)(T x) {
  const T size = fabs(x), w = -F(log)((1 - size) * (1 + size));
  T y = size * F(erf_inv_ratio)(w);
#if BITS == 64
  // Beyond the polynomials, erfc(y) is close to exp(-y^2) / (y sqrt(pi)). Halley's method triples the digits.
  if (w > 16) y = sqrt(w + M_LN2 - log(M_PI * w) / 2);
  for (int step = 0; step < 3; step++) {
    const T newton = (size < 0.5 ? erf(y) - size : 1 - size - erfc(y)) * exp(y * y) / M_2_SQRTPI;
    y -= newton / (1 + y * newton);
  }
#endif
  return size == 1 ? x * INFINITY : copysign(y, x);
}
#else
// The principal values. The inverses are made of the roots of 1 - z and 1 + z, as Kahan (1987) has them.
OCL_INLINE T F(expm1)(T a) {
  const REAL sine = sin(a.y / 2);
  return a.x > 1 ? F(exp)(a) - (T)(1, 0) : (T)(expm1(a.x) * cos(a.y) - 2 * sine * sine, exp(a.x) * sin(a.y));
}

OCL_INLINE T F(log1p)(T a) {
  const T sum = (T)(1 + a.x, a.y);
  return F(abs)(a) < 0.5f ? (T)(log1p(a.x * (2 + a.x) + a.y * a.y) / 2, F(phase)(sum)) : F(log)(sum);
}

OCL_INLINE T F(rsqrt)(T a) { return F(divide)((T)(1, 0), F(sqrt)(a)); }

OCL_INLINE T F(cbrt)(T a) {
  const REAL size = cbrt(F(abs)(a)), angle = F(phase)(a) / 3;
  return (T)(size * cos(angle), F(times)(size, sin(angle)));
}

// It has a value only for real numbers.
OCL_INLINE T F(atan2)(T a, T b) { return a.y == 0 && b.y == 0 ? (T)(atan2(a.x, b.x), 0) : (T)(NAN, NAN); }

OCL_INLINE T F(asin)(T a) {
  const T less = F(sqrt)((T)(1 - a.x, -a.y)), more = F(sqrt)((T)(1 + a.x, a.y));
  return (T)(atan2(a.x, less.x * more.x - less.y * more.y), asinh(less.x * more.y - less.y * more.x));
}

OCL_INLINE T F(acos)(T a) {
  const T less = F(sqrt)((T)(1 - a.x, -a.y)), more = F(sqrt)((T)(1 + a.x, a.y));
  return (T)(2 * atan2(less.x, more.x), asinh(more.x * less.y - more.y * less.x));
}

OCL_INLINE T F(acosh)(T a) {
  const T less = F(sqrt)((T)(a.x - 1, a.y)), more = F(sqrt)((T)(a.x + 1, a.y));
  return (T)(asinh(less.x * more.x + less.y * more.y), 2 * atan2(less.y, more.x));
}

OCL_INLINE T F(atanh)(T a) { return (F(log1p)(a) - F(log1p)(-a)) / 2; }
OCL_INLINE T F(asinh)(T a) { return -F(times_i)(F(asin)(F(times_i)(a))); }
OCL_INLINE T F(atan)(T a) { return -F(times_i)(F(atanh)(F(times_i)(a))); }
#endif
