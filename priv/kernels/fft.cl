// Stockham's FFT, which needs no reordering. COMPLEX is a vector of two REALs, and TIMES multiplies two.

// exp(i pi * turns / half_circle), from whole numbers so that no error builds up.
OCL_INLINE COMPLEX ocl_root(ulong turns, ulong half_circle, REAL sign) {
  const REAL angle = (REAL) (turns % (2 * half_circle)) / (REAL) half_circle;
  return (COMPLEX)(cospi(angle), sign * sinpi(angle));
}

#ifdef RADIX
// Joins RADIX transforms of `width / inner` points into one. The data is planes x (lines * RADIX) x width, where
// `inner` neighbours belong to different transforms. `roots` has every power of the whole length's root of unity.
OCL_INLINE void ocl_butterfly(long plane, long line, long column, global const COMPLEX *from, global COMPLEX *to,
                              global const COMPLEX *roots, long lines, long width, long inner, long part, REAL scale) {
  const long start = plane * lines * RADIX * width + column;
  const long point = inner == 1 ? column : column / inner;
  COMPLEX v[RADIX];
  v[0] = scale * from[start + line * width];
#pragma unroll
  for (int r = 1; r < RADIX; r++)
    v[r] = TIMES(scale * from[start + (r * lines + line) * width], roots[r * point * lines]);

  global COMPLEX *out = to + start + line * RADIX * width;
#if RADIX == 2
  out[0] = v[0] + v[1];
  out[width] = v[0] - v[1];
#elif RADIX == 4
  const COMPLEX even = v[0] + v[2], odd = v[1] + v[3], near = v[0] - v[2], far = v[1] - v[3];
  const COMPLEX turned = roots[part].y * (COMPLEX)(-far.y, far.x);
  out[0] = even + odd;
  out[width] = near + turned;
  out[2 * width] = even - odd;
  out[3 * width] = near - turned;
#else
#pragma unroll
  for (int q = 0; q < RADIX; q++) {
    COMPLEX sum = v[0];
#pragma unroll
    for (int r = 1; r < RADIX; r++) sum += TIMES(v[r], roots[q * r % RADIX * part]);
    out[q * width] = sum;
  }
#endif
}
#endif
