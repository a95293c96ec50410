// Products of LEFT (rows x depth) and RIGHT (depth x columns), for a CPU. Each work-item makes up to `run` rows of a
// strip that is ACROSS vectors wide, HEIGHT rows at a time in registers.
#define HEIGHT 6
#define SLAB 256
#define STRIP (ACROSS * WIDTH)
#define JOINED(a, b) a##b
#define WIDE(name, width) JOINED(name, width)
#define VECTOR WIDE(T, WIDTH)
#define EACH(name, count) _Pragma("unroll") for (int name = 0; name < count; name++)

KERNEL ocl_matmul_vectors(long rows, long depth, long columns, long run OPERANDS) {
  const long strips = (columns + STRIP - 1) / STRIP, bands = (rows + run - 1) / run;
  const long left = get_global_id(0) % strips * STRIP, first = get_global_id(0) / strips % bands * run;
  const long batch = get_global_id(0) / strips / bands, end = min(first + run, rows);
  const long width = min(columns - left, (long) STRIP);
  // A slab of RIGHT is packed, because its rows would evict each other from the cache.
  VECTOR slab[SLAB][ACROSS], totals[MOST_ROWS][ACROSS];
  T edge[STRIP] = {0};

  for (long start = 0; start < depth; start += SLAB) {
    const long steps = min(depth - start, (long) SLAB);
    if (width == STRIP) {
      // In squares, which read whole cache lines whether or not RIGHT is transposed.
      for (long square = 0; square < (steps + WIDTH - 1) / WIDTH * ACROSS; square++) {
        const long part = square % ACROSS, from = square / ACROSS * WIDTH;
        for (long step = from; step < min(from + WIDTH, steps); step++) {
          T whole[WIDTH];
          EACH(lane, WIDTH) whole[lane] = RIGHT(batch, start + step, left + part * WIDTH + lane);
          slab[step][part] = WIDE(vload, WIDTH)(0, whole);
        }
      }
    } else {
      for (long step = 0; step < steps; step++) {
        for (long lane = 0; lane < width; lane++) edge[lane] = RIGHT(batch, start + step, left + lane);
        EACH(part, ACROSS) slab[step][part] = WIDE(vload, WIDTH)(part, edge);
      }
    }
    for (long top = first; top < end; top += HEIGHT) {
      VECTOR sums[HEIGHT][ACROSS];
      EACH(line, HEIGHT) EACH(part, ACROSS) sums[line][part] = 0;
      for (long step = 0; step < steps; step++) {
        EACH(line, HEIGHT) {
          const T factor = LEFT(batch, min(top + line, end - 1), start + step);
          EACH(part, ACROSS) sums[line][part] += factor * slab[step][part];
        }
      }
      EACH(line, HEIGHT) EACH(part, ACROSS) {
        const long row = top - first + line;
        totals[row][part] = start > 0 ? totals[row][part] + sums[line][part] : sums[line][part];
      }
    }
  }

  for (long row = first; row < end; row++) {
    EACH(part, ACROSS) WIDE(vstore, WIDTH)(totals[row - first][part], part, edge);
    if (width == STRIP) {
#pragma clang loop unroll(disable)
      for (long lane = 0; lane < STRIP; lane++) STORE(batch, row, left + lane, edge[lane]);
    } else {
      for (long lane = 0; lane < width; lane++) STORE(batch, row, left + lane, edge[lane]);
    }
  }
}
