// Orders what no one type holds.

// A ulong and a long.
OCL_INLINE int F(signed)(ulong a, long b) { return b < 0 ? 1 : (a > (ulong) b) - (a < (ulong) b); }
OCL_INLINE long F(lesser)(ulong a, long b) { return F(signed)(a, b) < 0 ? (long) a : b; }
OCL_INLINE ulong F(greater)(ulong a, long b) { return F(signed)(a, b) > 0 ? a : (ulong) b; }

// A number and its place. The greatest rank is that of the first NaN, or else of the first of the greatest numbers.
// All ones in `flip` make that the least numbers.
OCL_INLINE ulong F(rank_uint)(uint x, uint place, uint flip) { return (ulong) (x ^ flip) << 32 | ~place; }
OCL_INLINE ulong F(rank_int)(int x, uint place, uint flip) { return F(rank_uint)(x ^ 0x80000000u, place, flip); }
OCL_INLINE ulong F(rank_float)(float x, uint place, uint flip) {
  const int size = as_int(x) & INT_MAX, key = as_int(x) < 0 ? -size : size;
  return F(rank_uint)(size > 0x7F800000 ? ~flip : key ^ 0x80000000u, place, flip);
}
