// What kernels written in Elixir call, where C would overflow, trap or mean something else.

OCL_INLINE long ocl_add(long a, long b) { return (ulong) a + b; }
OCL_INLINE long ocl_subtract(long a, long b) { return (ulong) a - b; }
OCL_INLINE long ocl_multiply(long a, long b) { return (ulong) a * b; }
OCL_INLINE long ocl_div(long a, long b) { return b == 0 ? 0 : b == -1 ? ocl_subtract(0, a) : a / b; }
OCL_INLINE long ocl_rem(long a, long b) { return b == 0 || b == -1 ? 0 : a % b; }
OCL_INLINE ulong ocl_unsigned_div(ulong a, ulong b) { return b == 0 ? 0 : a / b; }
OCL_INLINE ulong ocl_unsigned_rem(ulong a, ulong b) { return b == 0 ? 0 : a % b; }

OCL_INLINE long ocl_mod(long a, long b) {
  const long rest = ocl_rem(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

OCL_INLINE long ocl_floor_div(long a, long b) { return ocl_div(a, b) - (ocl_rem(a, b) != ocl_mod(a, b)); }

OCL_INLINE long ocl_power(long base, long exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 ? base : 1) : 0;
  ulong power = 1;
  for (ulong square = base; exponent > 0; exponent /= 2, square *= square) power *= exponent % 2 ? square : 1;
  return power;
}

// A negative count shifts the other way, and a large one shifts everything out.
OCL_INLINE long ocl_bsl(long a, long by) { return by > 63 ? 0 : by >= 0 ? a << by : a >> (by < -63 ? 63 : -by); }
OCL_INLINE long ocl_bsr(long a, long by) { return ocl_bsl(a, by < -63 ? 64 : -by); }
OCL_INLINE ulong ocl_unsigned_bsl(ulong a, long by) { return by > 63 || by < -63 ? 0 : by >= 0 ? a << by : a >> -by; }
OCL_INLINE ulong ocl_unsigned_bsr(ulong a, long by) { return ocl_unsigned_bsl(a, by < -63 ? 64 : -by); }

// Of the copy that a loop hands from one variable to another. The quirk carried_copy_crashes makes it volatile.
#ifndef OCL_CARRIED
#define OCL_CARRIED const
#endif

#define OCL_ATOMIC_ADD(space)                                                                     \
  OCL_INLINE float ocl_atomic_add_##space(volatile space float *place, float value) {             \
    int seen = atomic_or((volatile space int *) place, 0), expected;                              \
    do {                                                                                          \
      expected = seen;                                                                            \
      seen = atomic_cmpxchg((volatile space int *) place, expected, as_int(as_float(expected) + value)); \
    } while (seen != expected);                                                                   \
    return as_float(seen);                                                                        \
  }
OCL_ATOMIC_ADD(global)
OCL_ATOMIC_ADD(local)

// In checked mode `fault` holds the site of the first bad index, and from its second element that index.
OCL_INLINE bool ocl_is_first_fault(global long *fault, int site) {
  return atomic_cmpxchg((volatile global int *) fault, 0, site) == 0;
}
OCL_INLINE void ocl_record(global long *fault, int axis, long index) {
  fault[1 + axis] = index;
}
