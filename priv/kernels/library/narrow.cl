// 16-bit floats, as their bits. Integer operations let a CPU use vectors, which vload_half would not.

#ifdef KIND_BF

OCL_INLINE float F(widen)(ushort bits) { return as_float((uint) bits << 16); }

OCL_INLINE ushort F(round)(float x) {
  const uint bits = as_uint(x);
  return x != x ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

#else

OCL_INLINE float F(widen)(ushort bits) {
  const uint magnitude = bits & 0x7FFF, moved = magnitude << 13;
  const uint wide = magnitude < 0x400 ? as_uint(magnitude * 0x1p-24f)
                    : magnitude < 0x7C00 ? moved + 0x38000000 : moved | 0x7F800000;
  return as_float(wide | (uint) (bits & 0x8000) << 16);
}

OCL_INLINE ushort F(round)(float x) {
  const uint magnitude = as_uint(x) & 0x7FFFFFFF;
  // Beside 0.5, a float's last digit is worth what a subnormal half's is.
  const uint subnormal = as_uint(as_float(magnitude) + 0.5f) - 0x3F000000;
  const uint normal = (magnitude - 0x38000000 + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  const uint narrow = magnitude < 0x38800000 ? subnormal : magnitude < 0x47800000 ? normal
                      : magnitude <= 0x7F800000 ? 0x7C00 : 0x7E00;
  return narrow | (as_uint(x) >> 16 & 0x8000);
}

#endif
