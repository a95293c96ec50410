// Operations on integers of type T, where C would overflow, trap or mean something else. WORD wraps.

#ifdef KIND_S
#define IS_MINUS_ONE(a) ((a) == -1)
#else
#define IS_MINUS_ONE(a) false
#endif

// The compiler of the quirk `byte_choice_crashes` must not see a signed byte made wider.
#define CHOOSE(condition, yes, no) (T) ((condition) ? (UNSIGNED) (yes) : (UNSIGNED) (no))
#if BITS == 8
OCL_INLINE int F(sign_extend)(T a) { return ((UNSIGNED) a ^ 128) - 128; }
#endif

OCL_INLINE T F(add)(T a, T b) { return (WORD) a + b; }
OCL_INLINE T F(subtract)(T a, T b) { return (WORD) a - b; }
OCL_INLINE T F(multiply)(T a, T b) { return (WORD) a * b; }
OCL_INLINE T F(negate)(T a) { return -(WORD) a; }
OCL_INLINE T F(abs)(T a) { return abs_diff(a, (T) 0); }
OCL_INLINE T F(sign)(T a) { return (a > 0) - (a < 0); }
OCL_INLINE T F(minimum)(T a, T b) { return CHOOSE(a < b, a, b); }
OCL_INLINE T F(maximum)(T a, T b) { return CHOOSE(a > b, a, b); }

// A CPU traps on a division by zero, and on the least number divided by -1.
OCL_INLINE T F(quotient)(T a, T b) {
  return CHOOSE(b == 0, 0, CHOOSE(IS_MINUS_ONE(b), F(negate)(a), a / b));
}
OCL_INLINE T F(remainder)(T a, T b) { return b == 0 || IS_MINUS_ONE(b) ? 0 : a % b; }

OCL_INLINE T F(modulo)(T a, T b) {
  const T rest = F(remainder)(a, b);
  return CHOOSE(rest != 0 && (rest < 0) != (b < 0), rest + b, rest);
}

OCL_INLINE T F(floor_quotient)(T a, T b) { return F(quotient)(a, b) - (F(remainder)(a, b) != F(modulo)(a, b)); }

OCL_INLINE T F(pow)(T base, T exponent) {
  if (exponent < 0) return CHOOSE(base == 1 || base == -1, CHOOSE(exponent % 2, base, 1), 0);
  WORD power = 1;
  for (WORD square = base; exponent > 0; exponent /= 2, square *= square) power *= exponent % 2 ? square : 1;
  return power;
}

OCL_INLINE T F(bitwise_and)(T a, T b) { return a & b; }
OCL_INLINE T F(bitwise_or)(T a, T b) { return a | b; }
OCL_INLINE T F(bitwise_xor)(T a, T b) { return a ^ b; }
OCL_INLINE T F(bitwise_not)(T a) { return ~a; }
OCL_INLINE T F(count_leading_zeros)(T a) { return clz((UNSIGNED) a); }

// OpenCL C 1.1 has no popcount.
OCL_INLINE T F(population_count)(T a) {
  WORD bits = (UNSIGNED) a;
  bits -= bits >> 1 & (WORD) 0x5555555555555555;
  bits = (bits & (WORD) 0x3333333333333333) + (bits >> 2 & (WORD) 0x3333333333333333);
  return ((bits + (bits >> 4)) & (WORD) 0x0F0F0F0F0F0F0F0F) * (WORD) 0x0101010101010101 >> (8 * sizeof(WORD) - 8);
}

// A negative count shifts the other way, and a large one shifts everything out.
OCL_INLINE T F(left_shift)(T a, long by) {
  return CHOOSE(by >= BITS, 0, CHOOSE(by >= 0, (WORD) a << by, CHOOSE(by > -BITS, a >> -by, -(a < 0))));
}
OCL_INLINE T F(right_shift)(T a, long by) { return F(left_shift)(a, by < -BITS ? BITS : -by); }

OCL_INLINE T F(swap_bytes)(T a) {
  WORD swapped = 0;
#pragma unroll
  for (int shift = 0; shift < BITS; shift += 8) swapped = swapped << 8 | (a >> shift & 255);
  return swapped;
}

// The upper half of a * b + c + d, which cannot overflow.
OCL_INLINE T F(carry)(T a, T b, T c, T d) {
  const T low = F(add)(F(multiply)(a, b), c);
#if BITS == 64 && defined(OCL_CPU)
  // In halves, which vectors can multiply.
  const ulong a0 = (uint) a, a1 = a >> 32, b0 = (uint) b, b1 = b >> 32, middle = a1 * b0 + (a0 * b0 >> 32);
  const T high = a1 * b1 + (middle >> 32) + ((a0 * b1 + (uint) middle) >> 32);
#else
  const T high = mul_hi(a, b);
#endif
  return high + (low < c) + (F(add)(low, d) < d);
}

// The key that sorts as the bits `x` do. Every NaN becomes the greatest. The masks let all types of one size share it.
OCL_INLINE T F(to_key)(T x, T flip, T top, T if_negative, T infinite) {
  return ((T) (x & ~top) > infinite ? (T) ~0UL : x ^ (x & top ? if_negative : top)) ^ flip;
}
OCL_INLINE T F(from_key)(T key, T flip, T top, T if_negative) {
  return key ^ flip ^ ((key ^ flip) & top ? top : if_negative);
}

// These have the sign of a difference, exactly. No float lies between an integer and the float nearest to it.
#define ORDER(FLOAT, name)                                                              \
  OCL_INLINE FLOAT F(name)(FLOAT x, T n) {                                              \
    const FLOAT nearest = n;                                                            \
    const bool is_beyond = nearest >= (FLOAT) ((WORD) 1 << (BITS - 2)) * ((T) -1 < 0 ? 2 : 4); \
    const T whole = is_beyond ? 0 : nearest;                                            \
    return x != nearest ? x - nearest : is_beyond ? 1 : (whole > n) - (whole < n);      \
  }
ORDER(float, order_float)
#ifdef cl_khr_fp64
ORDER(double, order_double)
#endif

// Of `n` and a number that is `whole` plus something with the sign of `rest`.
OCL_INLINE float F(order_split)(T n, T whole, float rest) {
  return (n == whole) | (rest != rest) ? -rest : n < whole ? -1 : 1;
}

// The float beside it whose last digit is odd, unless one is exact.
OCL_INLINE float F(to_odd_float)(T n) {
  const float nearest = n, excess = F(order_float)(nearest, n);
  const int bits = as_int(nearest);
  return as_float(excess == 0 || bits % 2 ? bits : (excess > 0) == (n > 0) ? bits - 1 : bits + 1);
}
