// Stockham's FFT, which needs no reordering. T is complex.

// exp(i pi * turns / half_circle), from whole numbers so that no error builds up.
OCL_INLINE T F(root)(ulong turns, ulong half_circle, REAL sign) {
  const REAL angle = (REAL) (turns % (2 * half_circle)) / (REAL) half_circle;
  return (T)(cospi(angle), sign * sinpi(angle));
}

// Joins `radix` transforms of `width / inner` points into one. The data is planes x (lines * radix) x width, where
// `inner` neighbours belong to different transforms. `roots` has every power of the whole length's root of unity.
// The radix is a literal of at most 7, so its loops unroll and its tests vanish.
OCL_INLINE void F(butterfly)(long plane, long line, long column, global T *to, global const T *from,
                             global const T *roots, int radix, REAL scale, long lines, long width, long inner,
                             long part) {
  const long start = plane * lines * radix * width + column;
  const long point = inner == 1 ? column : column / inner;
  T v[7];
  v[0] = scale * from[start + line * width];
#pragma unroll
  for (int r = 1; r < 7; r++) {
    if (r < radix) v[r] = F(multiply)(scale * from[start + (r * lines + line) * width], roots[r * point * lines]);
  }

  global T *out = to + start + line * radix * width;
  if (radix == 2) {
    out[0] = v[0] + v[1];
    out[width] = v[0] - v[1];
  } else if (radix == 4) {
    const T even = v[0] + v[2], odd = v[1] + v[3], near = v[0] - v[2], far = v[1] - v[3];
    const T turned = roots[part].y * (T)(-far.y, far.x);
    out[0] = even + odd;
    out[width] = near + turned;
    out[2 * width] = even - odd;
    out[3 * width] = near - turned;
  } else {
#pragma unroll
    for (int q = 0; q < 7; q++) {
      if (q >= radix) continue;
      T sum = v[0];
#pragma unroll
      for (int r = 1; r < 7; r++) {
        if (r < radix) sum += F(multiply)(v[r], roots[q * r % radix * part]);
      }
      out[q * width] = sum;
    }
  }
}
