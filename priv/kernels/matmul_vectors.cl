// Products of LEFT (rows x depth) and RIGHT (depth x columns), for a CPU. Each work-item makes RUN rows of
// one VECTOR's width, HEIGHT rows at a time in registers.

#define HEIGHT 6
#define SLAB 256
#define JOINED(a, b) a##b
#define WIDE(name, width) JOINED(name, width)
#define VECTOR WIDE(T, WIDTH)

KERNEL ocl_matmul_vectors(long rows, long depth, long columns OPERANDS) {
  const long strips = (columns + WIDTH - 1) / WIDTH, bands = (rows + RUN - 1) / RUN;
  const long left = get_global_id(0) % strips * WIDTH, first = get_global_id(0) / strips % bands * RUN;
  const long batch = get_global_id(0) / strips / bands, end = min(first + RUN, rows);
  const long width = min(columns - left, (long) WIDTH);
  // A slab of RIGHT is packed, because its rows would evict each other from the cache.
  VECTOR slab[SLAB], totals[RUN];
  T edge[WIDTH] = {0};
  for (long start = 0; start < depth; start += SLAB) {
    const long steps = min(depth - start, (long) SLAB);
    for (long step = 0; step < steps; step++) {
      if (width == WIDTH) {
        T whole[WIDTH];
#pragma unroll
        for (long lane = 0; lane < WIDTH; lane++) whole[lane] = RIGHT(batch, start + step, left + lane);
        slab[step] = WIDE(vload, WIDTH)(0, whole);
      } else {
        for (long lane = 0; lane < width; lane++) edge[lane] = RIGHT(batch, start + step, left + lane);
        slab[step] = WIDE(vload, WIDTH)(0, edge);
      }
    }
    for (long top = first; top < end; top += HEIGHT) {
      VECTOR sums[HEIGHT];
#pragma unroll
      for (int line = 0; line < HEIGHT; line++) sums[line] = 0;
      for (long step = 0; step < steps; step++) {
#pragma unroll
        for (int line = 0; line < HEIGHT; line++) {
          sums[line] += LEFT(batch, min(top + line, end - 1), start + step) * slab[step];
        }
      }
#pragma unroll
      for (int line = 0; line < HEIGHT; line++) {
        totals[top - first + line] = start > 0 ? totals[top - first + line] + sums[line] : sums[line];
      }
    }
  }
  for (long row = first; row < end; row++) {
    WIDE(vstore, WIDTH)(totals[row - first], 0, edge);
    if (width == WIDTH) {
#pragma clang loop unroll(disable)
      for (long lane = 0; lane < WIDTH; lane++) STORE(batch, row, left + lane, edge[lane]);
    } else {
      for (long lane = 0; lane < width; lane++) STORE(batch, row, left + lane, edge[lane]);
    }
  }
}
