// Random numbers of type REAL, with DIGITS bits, from the Philox4x32-10 generator of Salmon et al. (2011).
// Only operations that OpenCL rounds exactly are used, so that every device gives the same bits:
// log, sqrt, sin and division may differ in their last places.

#pragma OPENCL FP_CONTRACT OFF

typedef struct { ulong first, second; } ocl_bits;

OCL_INLINE ocl_bits ocl_philox(ulong seed, ulong counter) {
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
  const ocl_bits bits = {(ulong) a << 32 | b, (ulong) c << 32 | d};
  return bits;
}

#if DIGITS > 24
#define WORD long
#define AS_WORD as_long
#define AS_REAL as_double
#define TERMS 12
#else
#define WORD int
#define AS_WORD as_int
#define AS_REAL as_float
#define TERMS 7
#endif

// From 0 to just below 1.
OCL_INLINE REAL ocl_fraction(ulong bits) {
  return (REAL) (WORD) (bits >> (64 - DIGITS)) * AS_REAL(AS_WORD((REAL) 1) - ((WORD) DIGITS << (DIGITS - 1)));
}

// Newton's method, from a guess made by halving the exponent.
OCL_INLINE REAL ocl_inverse_root(REAL x) {
  REAL y = AS_REAL(AS_WORD((REAL) 1) + (AS_WORD((REAL) 1) - AS_WORD(x)) / 2);
#pragma unroll
  for (int step = 0; step < 5; step++) y = y * ((REAL) 1.5 - (REAL) 0.5 * x * y * y);
  return y;
}

// With x = m * 2^e and m near 1, this is e * ln 2 + 2 * atanh((m - 1) / (m + 1)).
OCL_INLINE REAL ocl_log(REAL x) {
  const WORD e = (AS_WORD(x) - AS_WORD((REAL) 0.70703125)) >> (DIGITS - 1);
  const REAL m = AS_REAL(AS_WORD(x) - e * ((WORD) 1 << (DIGITS - 1)));
  const REAL root = ocl_inverse_root(m + 1), s = (m - 1) * root * root;
  const REAL inverse_odd[] = {1.0, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11,
                              1.0 / 13, 1.0 / 15, 1.0 / 17, 1.0 / 19, 1.0 / 21, 1.0 / 23};
  REAL series = 0;
#pragma unroll
  for (int term = TERMS - 1; term >= 0; term--) series = series * s * s + inverse_odd[term];
  return (REAL) e * (REAL) 0.6931471805599453 + 2 * s * series;
}

// For up to a quarter turn either way.
OCL_INLINE REAL ocl_sin(REAL x) {
  const REAL ratio[] = {1.0 / 6, 1.0 / 20, 1.0 / 42, 1.0 / 72, 1.0 / 110, 1.0 / 156,
                        1.0 / 210, 1.0 / 272, 1.0 / 342, 1.0 / 420, 1.0 / 506, 1.0 / 600};
  REAL series = 1;
#pragma unroll
  for (int term = TERMS - 1; term >= 0; term--) series = 1 - series * x * x * ratio[term];
  return x * series;
}

// Box and Muller's transform. Half a turn gives every value of the sine.
OCL_INLINE REAL ocl_normal(ocl_bits bits) {
  const REAL square = -2 * ocl_log(1 - ocl_fraction(bits.first));
  const REAL radius = square > 0 ? square * ocl_inverse_root(square) : 0;
  return radius * ocl_sin((ocl_fraction(bits.second) - (REAL) 0.5) * (REAL) 3.141592653589793);
}
