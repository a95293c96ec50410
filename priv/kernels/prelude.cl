// What every generated program starts with. docs/architecture.md describes the parts that follow.

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Some drivers print warnings on the VM's standard error. Those that mean a wrong result stop the build.
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
#pragma clang diagnostic error "-Wreturn-type"
#pragma clang diagnostic error "-Wint-conversion"
#pragma clang diagnostic error "-Wuninitialized"
#pragma clang diagnostic error "-Wdivision-by-zero"
#endif

// OpenCL C 1.1 has no static functions.
#if defined(__clang__) && __OPENCL_C_VERSION__ >= 120
#define OCL_INLINE static inline __attribute__((always_inline))
#elif defined(__clang__)
#define OCL_INLINE inline __attribute__((always_inline))
#else
#define OCL_INLINE inline
#endif

// Of the copy that a loop hands from one variable to another. The quirk carried_copy_crashes makes it volatile.
#ifndef OCL_CARRIED
#define OCL_CARRIED const
#endif

// Divides by a multiplication, where both numbers are below 2^31. A `divisor` is in the upper half of its word, and in
// the lower is 2^(31 + k) / divisor, rounded up, for the least k with divisor <= 2^k.
OCL_INLINE long ocl_quotient(long dividend, long divisor) {
  return (ulong) (uint) dividend * (uint) divisor >> (62 - clz(2 * (uint) (divisor >> 32) - 1));
}
OCL_INLINE long ocl_remainder(long dividend, long divisor) {
  return (uint) dividend - (uint) ocl_quotient(dividend, divisor) * (uint) (divisor >> 32);
}
