// Products of LEFT (rows x depth) and RIGHT (depth x columns), for a CPU. Each work-item makes up to `run` rows of a
// strip that is ACROSS vectors wide, HEIGHT rows at a time in registers. The depth is cut into parts of `reach`,
// whose products STORE gets as further batches.
#define HEIGHT 6
#define SLAB 256
#define STRIP (ACROSS * WIDTH)
#define VECTOR WIDE(T, WIDTH)

KERNEL ocl_matmul_vectors(long rows, long depth, long columns, long reach, long batches, long run OPERANDS) {
  const long strips = (columns + STRIP - 1) / STRIP, bands = (rows + run - 1) / run;
  const long left = get_global_id(0) % strips * STRIP, first = get_global_id(0) / strips % bands * run;
  const long result = get_global_id(0) / strips / bands, batch = result % batches, end = min(first + run, rows);
  const long near = result / batches * reach, far = min(near + reach, depth);
  const long width = min(columns - left, (long) STRIP);
  // A slab of RIGHT is packed, because its rows would evict each other from the cache.
  union { VECTOR parts[ACROSS]; T lanes[STRIP]; } slab[SLAB], totals[MOST_ROWS];

  for (long start = near; start < far; start += SLAB) {
    const long steps = min(far - start, (long) SLAB);
    if (width == STRIP) {
      // In squares, which read whole cache lines whether or not RIGHT is transposed.
      for (long square = 0; square < (steps + WIDTH - 1) / WIDTH * ACROSS; square++) {
        const long part = square % ACROSS, from = square / ACROSS * WIDTH;
        for (long step = from; step < min(from + WIDTH, steps); step++) {
          T whole[WIDTH];
          EACH(lane, WIDTH) whole[lane] = RIGHT(batch, start + step, left + part * WIDTH + lane);
          slab[step].parts[part] = WIDE(vload, WIDTH)(0, whole);
        }
      }
    } else {
      SCALAR for (long step = 0; step < steps; step++) {
        EACH(part, ACROSS) slab[step].parts[part] = 0;
        SCALAR for (long lane = 0; lane < width; lane++) {
          slab[step].lanes[lane] = RIGHT(batch, start + step, left + lane);
        }
      }
    }
    for (long top = first; top < end; top += HEIGHT) {
      VECTOR sums[HEIGHT][ACROSS];
      EACH(line, HEIGHT) EACH(part, ACROSS) sums[line][part] = 0;
      for (long step = 0; step < steps; step++) {
        EACH(line, HEIGHT) {
          const T factor = LEFT(batch, min(top + line, end - 1), start + step);
          EACH(part, ACROSS) sums[line][part] += factor * slab[step].parts[part];
        }
      }
      EACH(line, HEIGHT) EACH(part, ACROSS) {
        const long row = top - first + line;
        totals[row].parts[part] = start > near ? totals[row].parts[part] + sums[line][part] : sums[line][part];
      }
    }
  }

  for (long row = first; row < end; row++) {
    if (width == STRIP) {
      ROLLED for (long lane = 0; lane < STRIP; lane++) STORE(result, row, left + lane, totals[row - first].lanes[lane]);
    } else {
      ROLLED for (long lane = 0; lane < width; lane++) STORE(result, row, left + lane, totals[row - first].lanes[lane]);
    }
  }
}
