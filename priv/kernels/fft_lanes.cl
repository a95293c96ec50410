// A pass of an FFT for a CPU, as fft_pass.cl describes it. A work-item takes `run` transforms, with one in each of 16
// lanes. `stages` has a radix in each byte, so that one kernel serves every length up to MOST.

#define BLOCK 32
#define PLACE(result) SKEWED((int) roots[length + (result)].x)
#define HOLD(at, a, b) held_re[SKEWED(at)] = a, held_im[SKEWED(at)] = b

#define AT(r) SKEWED(block + n + (r) * gap)
#define ROOT(r) roots[(r) * n * step]
#define STAGE(radix) {                                                                                  \
  const int gap = span / radix, step = length / span;                                                   \
  SCALAR for (int block = 0; block < length; block += span) {                                           \
    SCALAR for (int n = 0; n < gap; n++) {                                                              \
      PARTS re[radix], im[radix];                                                                       \
      EACH(r, radix) re[r] = of_re[AT(r)], im[r] = of_im[AT(r)];                                        \
      ocl_butterfly(re, im, radix, roots, gap * step);                                                  \
      EACH(r, radix) if (r > 0 && n > 0) ocl_rotate(re, im, ocl_place(radix, r), ROOT(r).x, ROOT(r).y); \
      EACH(r, radix) of_re[AT(r)] = re[ocl_place(radix, r)], of_im[AT(r)] = im[ocl_place(radix, r)];    \
    }                                                                                                   \
  }                                                                                                     \
}

KERNEL ocl_fft_lanes(global T *restrict to, global const T *restrict from, global const T *restrict roots,
                     global const T *restrict turns, long count, long lines, long width, long inner, int fine,
                     int is_inverse, REAL scale, long run, int length, long stages) {
  PARTS held_re[SKEWED(MOST)], held_im[SKEWED(MOST)];
  PARTS *of_re = is_inverse ? held_im : held_re, *of_im = is_inverse ? held_re : held_im;
  const long first = get_global_id(0) * run, end = min(first + run, count);
  for (long top = first; top < end; top += 16) {
    // Spare lanes repeat the last transform.
    long sources[16], targets[16];
    uint powers[16];
    SCALAR for (int lane = 0; lane < 16; lane++) {
      const long transform = min(top + lane, end - 1);
      sources[lane] = ocl_start(transform, length, lines * width), targets[lane] = ocl_start(transform, length, width);
      powers[lane] = turns ? ocl_power(transform, lines, width, inner) : 0;
    }

    int r = 0;
    if (lines * width == 1) {
      SCALAR for (; r + 8 <= length; r += 8) {
        PARTS square[16];
        SCALAR for (int lane = 0; lane < 16; lane++) {
          square[lane] = vload16(0, (global const REAL *) (from + sources[lane] + r));
        }
        TRANSPOSE(PARTS, square)
        SCALAR for (int more = 0; more < 8; more++) HOLD(r + more, square[2 * more], square[2 * more + 1]);
      }
    } else if (top + 16 <= end && sources[15] == sources[0] + 15) {
      SCALAR for (; r < length; r++) {
        global const REAL *parts = (global const REAL *) (from + sources[0] + r * lines * width);
        const PARTS a = vload16(0, parts), b = vload16(1, parts);
        HOLD(r, (PARTS)(a.even, b.even), (PARTS)(a.odd, b.odd));
      }
    }
    SCALAR for (; r < length; r++) {
      SCALAR for (int lane = 0; lane < 16; lane++) {
        const T point = from[sources[lane] + r * lines * width];
        ((REAL *) &held_re[SKEWED(r)])[lane] = point.x, ((REAL *) &held_im[SKEWED(r)])[lane] = point.y;
      }
    }

    // Each lane has its own turns, so few are looked up: those of the first block, and of each block's start.
    PARTS near_re[BLOCK + 1], near_im[BLOCK + 1];
    SCALAR for (int at = 0; turns && at < length; at++) {
      const int slot = min(at, BLOCK);
      SCALAR for (int lane = 0; lane < 16 && (at < BLOCK || at % BLOCK == 0); lane++) {
        const T turn = ocl_turn(turns, fine, at * powers[lane]);
        ((REAL *) &near_re[slot])[lane] = turn.x, ((REAL *) &near_im[slot])[lane] = turn.y;
      }
      ocl_rotate(of_re, of_im, SKEWED(at), near_re[at % BLOCK], near_im[at % BLOCK]);
      if (at >= BLOCK) ocl_rotate(of_re, of_im, SKEWED(at), near_re[BLOCK], near_im[BLOCK]);
    }

    int span = length;
    SCALAR for (long rest = stages; span > 1; span /= rest & 255, rest >>= 8) {
      const int radix = rest & 255;
      if (radix == 8) STAGE(8)
      if (radix == 4) STAGE(4)
      if (radix == 2) STAGE(2)
#ifdef ODD
      if (radix == 3) STAGE(3)
      if (radix == 5) STAGE(5)
      if (radix == 7) STAGE(7)
#endif
    }

    int q = 0;
    if (width == 1) {
      SCALAR for (; q + 8 <= length; q += 8) {
        PARTS square[16];
        SCALAR for (int more = 0; more < 8; more++) {
          square[2 * more] = held_re[PLACE(q + more)] * scale, square[2 * more + 1] = held_im[PLACE(q + more)] * scale;
        }
        TRANSPOSE(PARTS, square)
        SCALAR for (int lane = 0; lane < 16; lane++) {
          vstore16(square[lane], 0, (global REAL *) (to + targets[lane] + q));
        }
      }
    } else if (top + 16 <= end && targets[15] == targets[0] + 15) {
      SCALAR for (; q < length; q++) {
        const PARTS re = held_re[PLACE(q)] * scale, im = held_im[PLACE(q)] * scale;
        global REAL *parts = (global REAL *) (to + targets[0] + q * width);
        vstore16(((PARTS)(re.lo, im.lo)).s08192a3b4c5d6e7f, 0, parts);
        vstore16(((PARTS)(re.hi, im.hi)).s08192a3b4c5d6e7f, 1, parts);
      }
    }
    SCALAR for (; q < length; q++) {
      const REAL *re = (REAL *) &held_re[PLACE(q)], *im = (REAL *) &held_im[PLACE(q)];
      SCALAR for (int lane = 0; lane < min(end - top, 16L); lane++) {
        to[targets[lane] + q * width] = (T)(re[lane], im[lane]) * scale;
      }
    }
  }
}
