// Orders a ulong and a long, which no one type holds.

OCL_INLINE int F(signed)(ulong a, long b) { return b < 0 ? 1 : (a > (ulong) b) - (a < (ulong) b); }
OCL_INLINE long F(lesser)(ulong a, long b) { return F(signed)(a, b) < 0 ? (long) a : b; }
OCL_INLINE ulong F(greater)(ulong a, long b) { return F(signed)(a, b) > 0 ? a : (ulong) b; }
