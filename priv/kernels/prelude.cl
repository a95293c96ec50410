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

OCL_INLINE float ocl_nearest_half(float x) {
  ushort bits;
  vstore_half(x, 0, (half *) &bits);
  return vload_half(0, (half *) &bits);
}

// A complex number is a vector of its real and imaginary parts.
#define OCL_COMPLEX(C, C2, R)                                                           \
  OCL_INLINE C2 C##_conj(C2 a) { return (C2)(a.x, -a.y); }                              \
  OCL_INLINE R C##_abs(C2 a) { return hypot(a.x, a.y); }                                \
  OCL_INLINE C2 C##_exp(C2 a) { return exp(a.x) * (C2)(cos(a.y), sin(a.y)); }           \
  OCL_INLINE C2 C##_mul(C2 a, C2 b) {                                                   \
    return (C2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                          \
  }                                                                                     \
  OCL_INLINE C2 C##_div(C2 a, C2 b) {                                                   \
    /* Scaled, so that the square of the divisor stays in range. */                     \
    const R scale = fmax(fabs(b.x), fabs(b.y));                                         \
    const C2 unit = b / scale;                                                          \
    return C##_mul(a / scale, C##_conj(unit)) / (unit.x * unit.x + unit.y * unit.y);    \
  }

OCL_COMPLEX(c64, float2, float)
#ifdef cl_khr_fp64
OCL_COMPLEX(c128, double2, double)
#endif
