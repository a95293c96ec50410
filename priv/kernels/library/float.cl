// Operations on floats of type T, where OpenCL's own mean something else or are slow.

OCL_INLINE T F(add)(T a, T b) { return a + b; }
OCL_INLINE T F(minimum)(T a, T b) { return (a < b) | (a != a) ? a : b; }
OCL_INLINE T F(maximum)(T a, T b) { return (a > b) | (a != a) ? a : b; }
OCL_INLINE T F(sign)(T a) { return a > 0 ? 1 : a < 0 ? -1 : a; }
// A conversion to an integer should make NaN 0 by itself, and not every driver's does.
OCL_INLINE T F(zero_for_nan)(T a) { return a != a ? 0 : a; }
// For a number that a long holds. A conversion that saturates takes Intel's runtime ten times as long.
OCL_INLINE long F(small_to_long)(T a) { return (long) a; }
// PoCL 3's stays below 1 however large its argument is.
OCL_INLINE T F(tanh)(T a) { return fabs(a) > (BITS == 32 ? 10 : 20) ? copysign((T) 1, a) : tanh(a); }
OCL_INLINE bool F(is_nan)(T a) { return a != a; }
OCL_INLINE bool F(is_infinity)(T a) { return fabs(a) == INFINITY; }

#if BITS == 32 && defined(OCL_CPU)

// A CPU driver's exp is a call that keeps a loop from using vectors. This is 2^k * e^r with a small r, within 1 ulp.
OCL_INLINE float F(exp)(float x) {
  const float bounded = x > 89.0f ? 89.0f : x < -104.0f ? -104.0f : x;
  // Adding 1.5 * 2^23 rounds to a whole number, which is then in the last bits.
  const int k = as_int(bounded * 1.44269504f + 12582912.0f) - 0x4B400000;
  const float r = bounded - k * 0.693359375f + k * 2.12194440e-4f;
  const float tail = 1 / 24.0f + r * (1 / 120.0f + r * (1 / 720.0f + r * (1 / 5040.0f)));
  const float power = 1 + (r + r * r * (0.5f + r * (1 / 6.0f + r * tail)));
  // In two factors, since 2^k by itself may be out of range.
  return power * as_float(((k >> 1) + 127u) << 23) * as_float((k - (k >> 1) + 127u) << 23);
}

#else

OCL_INLINE T F(exp)(T x) { return exp(x); }

#endif

// The exponent is never positive, so that a tiny result keeps its digits.
OCL_INLINE T F(sigmoid)(T x) {
  const T power = F(exp)(x > 0 ? -x : x);
  return (x > 0 ? 1 : power) / (1 + power);
}

#if BITS == 64
// The float beside it whose last digit is odd, unless one is exact.
OCL_INLINE float F(to_odd_float)(double x) {
  const float nearest = x;
  const int bits = as_int(nearest);
  return as_float(nearest == x || x != x || bits % 2 ? bits : fabs((double) nearest) > fabs(x) ? bits - 1 : bits + 1);
}
#endif
