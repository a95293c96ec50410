// Atomic operations on elements of type T, which give what the element held before.

#if BITS == 64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define BUILTIN(name) atom_##name
#define TO_BITS as_ulong
#define FROM_BITS as_double
#else
#define BUILTIN(name) atomic_##name
#define TO_BITS as_uint
#define FROM_BITS as_float
#endif

#ifdef KIND_F

#define ATOMICS(space, add_name, xchg_name)                                                            \
  OCL_INLINE T F(add_name)(volatile space T *place, T value) {                                         \
    volatile space UNSIGNED *word = (volatile space UNSIGNED *) place;                                 \
    UNSIGNED seen = BUILTIN(add)(word, 0), expected;                                                   \
    do {                                                                                               \
      expected = seen;                                                                                 \
      seen = BUILTIN(cmpxchg)(word, expected, TO_BITS(FROM_BITS(expected) + value));                   \
    } while (seen != expected);                                                                        \
    return FROM_BITS(seen);                                                                            \
  }                                                                                                    \
  OCL_INLINE T F(xchg_name)(volatile space T *place, T value) {                                        \
    return FROM_BITS(BUILTIN(xchg)((volatile space UNSIGNED *) place, TO_BITS(value)));                \
  }
ATOMICS(global, global_add, global_exchange)
ATOMICS(local, local_add, local_exchange)

#else

#define ATOMIC(builtin, global_name, local_name)                                                       \
  OCL_INLINE T F(global_name)(volatile global T *place, T value) { return builtin(place, value); }     \
  OCL_INLINE T F(local_name)(volatile local T *place, T value) { return builtin(place, value); }
ATOMIC(BUILTIN(add), global_add, local_add)
ATOMIC(BUILTIN(min), global_min, local_min)
ATOMIC(BUILTIN(max), global_max, local_max)
ATOMIC(BUILTIN(and), global_and, local_and)
ATOMIC(BUILTIN(or), global_or, local_or)
ATOMIC(BUILTIN(xor), global_xor, local_xor)
ATOMIC(BUILTIN(xchg), global_exchange, local_exchange)

OCL_INLINE T F(global_compare_exchange)(volatile global T *place, T expected, T value) {
  return BUILTIN(cmpxchg)(place, expected, value);
}
OCL_INLINE T F(local_compare_exchange)(volatile local T *place, T expected, T value) {
  return BUILTIN(cmpxchg)(place, expected, value);
}

#if BITS == 32
// In checked mode `fault` holds the site of the first bad index, and from its second element that index.
OCL_INLINE bool F(is_first_fault)(global long *fault, T site) {
  return atomic_cmpxchg((volatile global T *) fault, 0, site) == 0;
}
#endif

#endif
