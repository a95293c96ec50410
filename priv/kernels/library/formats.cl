// Floats that a device cannot compute in, to and from their bits in an unsigned T.
#if BITS == 8
// These are of magnitudes, in a format with so many `digits` after the point.
OCL_INLINE uint F(to_wide)(uint bits, int digits, int bias) {
  const float least = as_float((128 - bias - digits) << 23);
  return bits >> digits == 0 ? as_uint(bits * least) : (bits << (23 - digits)) + ((127 - bias) << 23);
}

OCL_INLINE uint F(from_wide)(uint wide, int digits, int bias) {
  // Beside this, a float's last digit is worth what a subnormal's is.
  const uint large = (151 - bias - digits) << 23, dropped = 23 - digits;
  const uint subnormal = as_uint(as_float(wide) + as_float(large)) - large;
  const uint normal = (wide - ((127 - bias) << 23) + (1 << (dropped - 1)) - 1 + (wide >> dropped & 1)) >> dropped;
  return wide < (128 - bias) << 23 ? subnormal : normal;
}

OCL_INLINE float F(from_e5m2)(T bits) {
  const uint size = bits & 0x7F, wide = size < 0x7C ? F(to_wide)(size, 2, 15) : size << 21 | 0x7F800000;
  return as_float(wide | (uint) (bits & 0x80) << 24);
}

OCL_INLINE T F(to_e5m2)(float x) {
  const uint size = as_uint(x) & 0x7FFFFFFF;
  return (size > 0x7F800000 ? 0x7E : min(F(from_wide)(size, 2, 15), 0x7Cu)) | (as_uint(x) >> 24 & 0x80);
}

// This format has no infinities, so it stops at 448.
OCL_INLINE float F(from_e4m3)(T bits) {
  const uint size = bits & 0x7F;
  return as_float((size < 0x7F ? F(to_wide)(size, 3, 7) : 0x7FC00000) | (uint) (bits & 0x80) << 24);
}

OCL_INLINE T F(to_e4m3)(float x) {
  const uint size = as_uint(x) & 0x7FFFFFFF;
  return size > 0x7F800000 ? 0x7F : min(F(from_wide)(size, 3, 7), 0x7Eu) | (as_uint(x) >> 24 & 0x80);
}
#else
// Between a double's bits and the float that stands in for it. What is below the normal floats becomes zero.
OCL_INLINE float F(from_binary64)(T bits) {
  const ulong size = bits & 0x7FFFFFFFFFFFFFFF, rounded = (size + 0xFFFFFFF + (size >> 29 & 1)) >> 29;
  const uint narrow = size > 0x7FF0000000000000 ? 0x7FC00000
                      : rounded < 897UL << 23 ? 0 : min(rounded - (896UL << 23), 0x7F800000UL);
  return as_float(narrow | (uint) (bits >> 32 & 0x80000000));
}

OCL_INLINE T F(to_binary64)(float x) {
  const ulong size = as_uint(x) & 0x7FFFFFFF;
  const ulong wide = size < 0x800000 ? 0 : (size << 29) + ((size < 0x7F800000 ? 896UL : 1792UL) << 52);
  return wide | (ulong) (as_uint(x) & 0x80000000) << 32;
}
#endif
