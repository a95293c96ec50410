// Operations on floats of type T, where OpenCL's own mean something else or are slow.

OCL_INLINE T F(add)(T a, T b) { return a + b; }
OCL_INLINE T F(minimum)(T a, T b) { return (a < b) | (a != a) ? a : b; }
OCL_INLINE T F(maximum)(T a, T b) { return (a > b) | (a != a) ? a : b; }
OCL_INLINE T F(sign)(T a) { return a > 0 ? 1 : a < 0 ? -1 : a; }
// A conversion to an integer should make NaN 0 by itself, and not every driver's does.
OCL_INLINE T F(zero_for_nan)(T a) { return a != a ? 0 : a; }
// For a number that a long holds. A conversion that saturates takes Intel's runtime ten times as long.
OCL_INLINE long F(small_to_long)(T a) { return (long) a; }
OCL_INLINE bool F(is_nan)(T a) { return a != a; }
OCL_INLINE bool F(is_infinity)(T a) { return fabs(a) == INFINITY; }

#if BITS == 32 && defined(OCL_CPU)

// A CPU driver's own functions are calls that keep a loop from using vectors.

// Adding 1.5 * 2^23 rounds to a whole number, which is then in the last bits.
OCL_INLINE int ocl_doublings(float x) { return as_int(x * 1.44269502f + 12582912.0f) - 0x4B400000; }

// 2^k * e^r with a small r, within 1 ulp.
OCL_INLINE float F(exp)(float x) {
  const float bounded = x > 89.0f ? 89.0f : x < -104.0f ? -104.0f : x;
  const int k = ocl_doublings(bounded);
  const float r = bounded - k * 0.693359375f + k * 2.12194440e-4f;
  const float tail = 1 / 24.0f + r * (1 / 120.0f + r * (1 / 720.0f + r * (1 / 5040.0f)));
  const float power = 1 + (r + r * r * (0.5f + r * (1 / 6.0f + r * tail)));
  // In two factors, since 2^k by itself may be out of range.
  return power * as_float(((k >> 1) + 127u) << 23) * as_float((k - (k >> 1) + 127u) << 23);
}

// What a logarithm gives for zero, a negative number, infinity and NaN.
OCL_INLINE float ocl_log_or(float x, float finite) {
  return x == 0 ? -INFINITY : x < 0 ? NAN : x < INFINITY ? finite : x;
}

// With x = m * 2^k and m near 1, this is k * ln 2 + 2 * atanh((m - 1) / (m + 1)), within 1 ulp.
OCL_INLINE float F(log)(float x) {
  const uint bits = as_uint(x < FLT_MIN ? x * 0x1p24f : x);
  const int shift = as_int(bits - 0x3F3504F3u) >> 23;
  const float k = shift - (x < FLT_MIN ? 24 : 0), f = as_float(bits - ((uint) shift << 23)) - 1, s = f / (2 + f);
  const float z = s * s, series = z * (2 / 3.0f + z * (2 / 5.0f + z * (2 / 7.0f + z * (2 / 9.0f))));
  return ocl_log_or(x, k * 0.693359375f + (f - (s * (f - series) + k * 2.12194440e-4f)));
}

// Near zero a fitted polynomial, and otherwise from e^2x, within 2 ulp.
OCL_INLINE float F(tanh)(float x) {
  const float size = as_float(as_int(x) & INT_MAX), z = x * x;
  const float series = -0.333332837f + z * (0.133314908f + z * (-0.0537434965f +
                       z * (0.020650588f + z * -5.71704563e-3f)));
  const float result = size < 0.625f ? size + size * z * series : 1 - 2 / (F(exp)(2 * size) + 1);
  return as_float(as_int(result) | (as_int(x) & INT_MIN));
}

// A fitted ratio of polynomials, within 6 ulp. From 3.92 on, the nearest float is 1.
OCL_INLINE float F(erf)(float x) {
  const float size = as_float(as_int(x) & INT_MAX), z = x * x;
  const float above = 1.12837911f + z * (0.190405279f + z * (0.0527485572f + z * (3.76556441e-3f +
                      z * (2.84881273e-4f + z * 2.05009223e-6f))));
  const float below = 1 + z * (0.502075016f + z * (0.114108615f + z * (0.0149691105f +
                      z * (1.16252236e-3f + z * 3.80916899e-5f))));
  const float result = size * above / below;
  return as_float(as_int((size > 3.92f) | (result > 1) ? 1 : result) | (as_int(x) & INT_MIN));
}
#else
OCL_INLINE T F(exp)(T x) { return exp(x); }
OCL_INLINE T F(log)(T x) { return log(x); }
OCL_INLINE T F(erf)(T x) { return erf(x); }
// PoCL 3's stays below 1 however large its argument is.
OCL_INLINE T F(tanh)(T a) { return fabs(a) > (BITS == 32 ? 10 : 20) ? copysign((T) 1, a) : tanh(a); }
#endif

// The exponent is never positive, so that a tiny result keeps its digits.
OCL_INLINE T F(sigmoid)(T x) {
  const T power = F(exp)(x > 0 ? -x : x);
  return (x > 0 ? 1 : power) / (1 + power);
}

#if BITS == 32
// x * 2^shift, rounded down, for a number that a long then holds.
OCL_INLINE long F(to_fixed_point)(float x, int shift) {
  const int exponent = as_int(x) >> 23 & 255, by = (exponent > 0 ? exponent : 1) - 150 + shift;
  const long size = (as_int(x) & 0x7FFFFF) | (exponent > 0 ? 0x800000 : 0), digits = as_int(x) < 0 ? -size : size;
  return by >= 0 ? (long) ((ulong) digits << by) : digits >> (by > -63 ? -by : 63);
}
#else
// The float beside it whose last digit is odd, unless one is exact.
OCL_INLINE float F(to_odd_float)(double x) {
  const float nearest = x;
  const int bits = as_int(nearest);
  return as_float(nearest == x || x != x || bits % 2 ? bits : fabs((double) nearest) > fabs(x) ? bits - 1 : bits + 1);
}
#endif
