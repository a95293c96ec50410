// Random numbers of type T, from the Philox4x32-10 generator of Salmon et al. (2011).
// Only operations that OpenCL rounds exactly are used, so that every device gives the same bits:
// log, sqrt, sin and division may differ in their last places.

#pragma OPENCL FP_CONTRACT OFF

typedef struct { ulong first, second; } F(bits);

OCL_INLINE F(bits) F(philox)(ulong seed, ulong counter) {
  uint a = counter, b = counter >> 32, c = 0, d = 0, low_key = seed, high_key = seed >> 32;
#pragma unroll
  for (int round = 0; round < 10; round++) {
    const ulong of_a = (ulong) a * 0xD2511F53u, of_c = (ulong) c * 0xCD9E8D57u;
    a = (uint) (of_c >> 32) ^ b ^ low_key;
    c = (uint) (of_a >> 32) ^ d ^ high_key;
    b = of_c;
    d = of_a;
    low_key += 0x9E3779B9u;
    high_key += 0xBB67AE85u;
  }
  const F(bits) bits = {(ulong) a << 32 | b, (ulong) c << 32 | d};
  return bits;
}

#ifndef KIND_F

// From `low` on, of `span` integers. A span of 0 stands for 2^64.
OCL_INLINE T F(uniform)(ulong seed, ulong counter, ulong low, ulong span) {
  const ulong bits = F(philox)(seed, counter).first;
  return low + (span == 0 ? bits : mul_hi(bits, span));
}

#else

#if BITS == 64
#define DIGITS 53
#define INTEGER long
#define AS_INTEGER as_long
#define AS_T as_double
#define TERMS 12
#else
#define DIGITS 24
#define INTEGER int
#define AS_INTEGER as_int
#define AS_T as_float
#define TERMS 7
#endif

// From 0 to just below 1.
OCL_INLINE T F(fraction)(ulong bits) {
  return (T) (INTEGER) (bits >> (64 - DIGITS)) * AS_T(AS_INTEGER((T) 1) - ((INTEGER) DIGITS << (DIGITS - 1)));
}

// Newton's method, from a guess made by halving the exponent.
OCL_INLINE T F(inverse_root)(T x) {
  T y = AS_T(AS_INTEGER((T) 1) + (AS_INTEGER((T) 1) - AS_INTEGER(x)) / 2);
#pragma unroll
  for (int step = 0; step < 5; step++) y = y * ((T) 1.5 - (T) 0.5 * x * y * y);
  return y;
}

// With x = m * 2^e and m near 1, this is e * ln 2 + 2 * atanh((m - 1) / (m + 1)).
OCL_INLINE T F(exact_log)(T x) {
  const INTEGER e = (AS_INTEGER(x) - AS_INTEGER((T) 0.70703125)) >> (DIGITS - 1);
  const T m = AS_T(AS_INTEGER(x) - e * ((INTEGER) 1 << (DIGITS - 1)));
  const T root = F(inverse_root)(m + 1), s = (m - 1) * root * root;
  const T one = 1, inverse_odd[] = {one, one / 3, one / 5, one / 7, one / 9, one / 11,
                                    one / 13, one / 15, one / 17, one / 19, one / 21, one / 23};
  T series = 0;
#pragma unroll
  for (int term = TERMS - 1; term >= 0; term--) series = series * s * s + inverse_odd[term];
  return (T) e * (T) 0.6931471805599453 + 2 * s * series;
}

// For up to a quarter turn either way.
OCL_INLINE T F(exact_sin)(T x) {
  const T one = 1, ratio[] = {one / 6, one / 20, one / 42, one / 72, one / 110, one / 156,
                              one / 210, one / 272, one / 342, one / 420, one / 506, one / 600};
  T series = 1;
#pragma unroll
  for (int term = TERMS - 1; term >= 0; term--) series = 1 - series * x * x * ratio[term];
  return x * series;
}

// In two halves, since the whole width may overflow. Rounding can take it to `high`.
OCL_INLINE T F(uniform)(ulong seed, ulong counter, T low, T high) {
  const T half_way = F(fraction)(F(philox)(seed, counter).first) * (high * (T) 0.5 - low * (T) 0.5);
  return low + half_way + half_way;
}

// Box and Muller's transform. Half a turn gives every value of the sine.
OCL_INLINE T F(normal)(ulong seed, ulong counter, T mean, T deviation) {
  const F(bits) bits = F(philox)(seed, counter);
  const T square = -2 * F(exact_log)(1 - F(fraction)(bits.first));
  const T radius = square > 0 ? square * F(inverse_root)(square) : 0;
  return mean + deviation * (radius * F(exact_sin)((F(fraction)(bits.second) - (T) 0.5) * (T) 3.141592653589793));
}

#endif

#pragma OPENCL FP_CONTRACT ON
