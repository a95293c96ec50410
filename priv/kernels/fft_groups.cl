// A pass of an FFT for a GPU, as fft_pass.cl describes it, for one LENGTH and its STAGES. A group takes up to MOST
// transforms. The first stage loads from global memory and the last stores there, so neighbouring work-items then take
// its neighbours: the points of one transform where those are FROM_ROWS or TO_ROWS, or else one point of several.

#define SHARED (GROUP < MOST ? GROUP : MOST)
#define ITEMS (GROUP / SHARED)
// The gaps keep points that are a power of two apart, and the transforms' starts, in different banks.
#define PITCH ((LENGTH + LENGTH / 16 + LENGTH / 256) | 1)
#define HELD(at) points[own * PITCH + (at) + (at) / 16 + (at) / 256]

// Multiplies point r by the rth power of a root. Only the powers of two are looked up.
#define TWIDDLE(radix, ROOT, PLACE) {                                         \
  T powers[radix];                                                            \
  EACH(r, radix) {                                                            \
    if (r == 0) continue;                                                     \
    const int rest = r & (r - 1);                                             \
    powers[r] = rest ? ocl_product(powers[rest], powers[r - rest]) : ROOT(r); \
    ocl_rotate(re, im, PLACE, powers[r].x, powers[r].y);                      \
  }                                                                           \
}
#define OF_WHOLE(r) ocl_turn(turns, fine, (r) * gap * power)
#define OF_STAGE(r) roots[(r) * n * (LENGTH / whole)]

// Cuts each transform of `span` points into `radix` shorter ones.
#define STAGE(radix, span) {                                                                     \
  const uint whole = span, part = LENGTH / radix, gap = span / radix;                            \
  const bool is_first = span == LENGTH, is_last = span == radix;                                 \
  const bool is_along = is_first ? FROM_ROWS : !is_last || TO_ROWS;                              \
  const uint own = is_along ? item / ITEMS : item % SHARED;                                      \
  const uint rank = is_along ? item % ITEMS : item / SHARED;                                     \
  const long transform = get_group_id(0) * SHARED + own;                                         \
  if (!is_first) barrier(CLK_LOCAL_MEM_FENCE);                                                   \
  ROLLED for (uint round = 0; round < (LENGTH / radix + ITEMS - 1) / ITEMS; round++) {           \
    const uint j = rank + round * ITEMS, n = j % gap;                                            \
    if (j >= part || transform >= count) continue;                                               \
    const uint at = is_last && !is_first ? (uint) roots[LENGTH + j].x : j / gap * span + n;      \
    REAL re[radix], im[radix];                                                                   \
    if (is_first) {                                                                              \
      const long step = FROM_ROWS ? 1 : lines * width;                                           \
      global const T *source = from + ocl_start(transform, LENGTH, step) + j * step;             \
      EACH(r, radix) {                                                                           \
        const T point = source[r * gap * step];                                                  \
        re[r] = is_inverse ? point.y : point.x, im[r] = is_inverse ? point.x : point.y;          \
      }                                                                                          \
      if (IS_TURNED) {                                                                           \
        const uint power = ocl_power(transform, lines, width, inner);                            \
        const T turn = ocl_turn(turns, fine, j * power);                                         \
        EACH(r, radix) ocl_rotate(re, im, r, turn.x, turn.y);                                    \
        TWIDDLE(radix, OF_WHOLE, r)                                                              \
      }                                                                                          \
    } else {                                                                                     \
      EACH(r, radix) {                                                                           \
        const T point = HELD(at + r * gap);                                                      \
        re[r] = point.x, im[r] = point.y;                                                        \
      }                                                                                          \
    }                                                                                            \
    ocl_butterfly(re, im, radix, roots, part);                                                   \
    if (is_last) {                                                                               \
      const long step = TO_ROWS ? 1 : width;                                                     \
      global T *target = to + ocl_start(transform, LENGTH, step) + j * step;                     \
      EACH(r, radix) {                                                                           \
        const T point = (T)(re[ocl_place(radix, r)], im[ocl_place(radix, r)]) * scale;           \
        target[r * part * step] = is_inverse ? point.yx : point;                                 \
      }                                                                                          \
    } else {                                                                                     \
      TWIDDLE(radix, OF_STAGE, ocl_place(radix, r))                                              \
      EACH(r, radix) HELD(at + r * gap) = (T)(re[ocl_place(radix, r)], im[ocl_place(radix, r)]); \
    }                                                                                            \
  }                                                                                              \
}

KERNEL ocl_fft_groups(global T *restrict to, global const T *restrict from, global const T *restrict roots,
                      global const T *restrict turns, long count, long lines, long width, long inner, int fine,
                      int is_inverse, REAL scale) {
  local T points[IS_HELD ? SHARED * PITCH : 1];
  const uint item = get_local_id(0);
  STAGES
}
