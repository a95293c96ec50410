// What fft_lanes.cl and fft_groups.cl share. Each is one pass of Stockham's FFT, whose radix is a whole `length`. It
// makes `count` transforms of that length, each of which stays in fast memory for all its stages. T is complex.
//
// `from` is planes x length x lines x width, and `to` is planes x lines x length x width. `inner` neighbours belong to
// different transforms of the whole. `roots` has every power of the root of unity of `length`, and then the place
// where the stages, which work in place, leave each result. `turns` has 2^`fine` powers of the root of the whole, and
// then every 2^`fine`th; the first pass needs none. An inverse swaps the parts of its input and of its output.

// Where a transform's first point is, if its points are `step` apart.
OCL_INLINE long ocl_start(long transform, int length, long step) {
  return step == 1 ? transform * length : (long) ((ulong) transform / step) * (length - 1) * step + transform;
}

// Point r of a transform is first turned by r times this power.
OCL_INLINE uint ocl_power(long transform, long lines, long width, long inner) {
  return (ulong) transform % width / inner * lines;
}

OCL_INLINE T ocl_product(T a, T b) { return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

OCL_INLINE T ocl_turn(global const T *turns, int fine, uint power) {
  return ocl_product(turns[power & ((1 << fine) - 1)], turns[(1 << fine) + (power >> fine)]);
}

// Points are two arrays of PARTS, and no struct, for the quirk `struct_stores_lost`. PARTS is one REAL on a GPU, and on
// a CPU a vector with a lane for each transform.
OCL_INLINE void ocl_rotate(PARTS *re, PARTS *im, int at, PARTS cosine, PARTS sine) {
  const PARTS a = re[at], b = im[at];
  re[at] = a * cosine - b * sine, im[at] = a * sine + b * cosine;
}

OCL_INLINE void ocl_two_points(PARTS *re, PARTS *im, int a, int b) {
  const PARTS x = re[a], y = im[a];
  re[a] = x + re[b], im[a] = y + im[b], re[b] = x - re[b], im[b] = y - im[b];
}

OCL_INLINE void ocl_four_points(PARTS *re, PARTS *im, int a, int step) {
  const int b = a + step, c = b + step, d = c + step;
  ocl_two_points(re, im, a, c);
  ocl_two_points(re, im, b, d);
  ocl_two_points(re, im, a, b);
  const PARTS half_re = re[b], half_im = im[b], far_re = re[d], far_im = im[d];
  re[b] = re[c] + far_im, im[b] = im[c] - far_re, re[d] = re[c] - far_im, im[d] = im[c] + far_re;
  re[c] = half_re, im[c] = half_im;
}

// Points r and radix - r meet roots that are each other's conjugates.
OCL_INLINE void ocl_odd_points(PARTS *re, PARTS *im, int radix, global const T *roots, int part) {
  PARTS sums_re[4], sums_im[4], rest_re[4], rest_im[4];
  sums_re[0] = re[0], sums_im[0] = im[0];
  EACH(r, 4) {
    if (r == 0 || 2 * r > radix) continue;
    sums_re[r] = re[r] + re[radix - r], sums_im[r] = im[r] + im[radix - r];
    rest_re[r] = re[r] - re[radix - r], rest_im[r] = im[r] - im[radix - r];
    re[0] += sums_re[r], im[0] += sums_im[r];
  }
  EACH(q, 4) {
    if (q == 0 || 2 * q > radix) continue;
    PARTS even_re = sums_re[0], even_im = sums_im[0], odd_re, odd_im;
    EACH(r, 4) {
      if (r == 0 || 2 * r > radix) continue;
      const int power = q * r % radix, is_mirrored = 2 * power > radix;
      const T root = roots[(is_mirrored ? radix - power : power) * part];
      const REAL sine = is_mirrored ? -root.y : root.y;
      even_re += root.x * sums_re[r], even_im += root.x * sums_im[r];
      if (r == 1) odd_re = sine * rest_re[r], odd_im = sine * rest_im[r];
      else odd_re += sine * rest_re[r], odd_im += sine * rest_im[r];
    }
    re[q] = even_re - odd_im, im[q] = even_im + odd_re;
    re[radix - q] = even_re + odd_im, im[radix - q] = even_im - odd_re;
  }
}

// Transforms points forwards. The radix is a literal, so that all else vanishes. `roots[part]` is its root of unity.
OCL_INLINE void ocl_butterfly(PARTS *re, PARTS *im, int radix, global const T *roots, int part) {
#ifdef ODD
  if (radix % 2) ocl_odd_points(re, im, radix, roots, part);
#endif
  if (radix == 2) ocl_two_points(re, im, 0, 1);
  if (radix == 4) ocl_four_points(re, im, 0, 1);
  if (radix < 8) return;
  EACH(r, 4) {
    if (radix == 8) ocl_two_points(re, im, r, r + 4);
    else ocl_four_points(re, im, r, 4);
  }
  EACH(k, 4) {
    if (4 * k >= radix) continue;
    EACH(r, 4) {
      const int at = 4 * k + r;
      const PARTS a = re[at];
      if (4 * r * k == radix) re[at] = im[at], im[at] = -a;
      else if (r * k > 0) ocl_rotate(re, im, at, roots[r * k * part].x, roots[r * k * part].y);
    }
    ocl_four_points(re, im, 4 * k, 1);
  }
}

// Where a butterfly leaves its result q.
OCL_INLINE int ocl_place(int radix, int q) { return radix < 8 ? q : q % (radix / 4) * 4 + q / (radix / 4); }
