// The product of a (rows x depth) and b (depth x columns), for a CPU. Each work-item makes `run` rows of
// one VECTOR's width, HEIGHT rows at a time in registers.

#define HEIGHT 6
#define SLAB 256
#define JOINED(a, b) a##b
#define WIDE(name, width) JOINED(name, width)
#define VECTOR WIDE(T, WIDTH)

KERNEL ocl_matmul_vectors(global T *restrict result, global const T *restrict a, global const T *restrict b,
                          long rows, long depth, long columns, long run) {
  const long strips = (columns + WIDTH - 1) / WIDTH;
  const long left = get_global_id(0) % strips * WIDTH, first = get_global_id(0) / strips * run;
  const long end = min(first + run, rows);
  const int width = min(columns - left, (long) WIDTH);
  // A slab of b is packed, because its rows would evict each other from the cache.
  VECTOR slab[SLAB];
  T edge[WIDTH] = {0};
  for (long start = 0; start < depth; start += SLAB) {
    const int steps = min(depth - start, (long) SLAB);
    for (int step = 0; step < steps; step++) {
      global const T *from = b + (start + step) * columns + left;
      if (width < WIDTH) for (int lane = 0; lane < width; lane++) edge[lane] = from[lane];
      slab[step] = width < WIDTH ? WIDE(vload, WIDTH)(0, edge) : WIDE(vload, WIDTH)(0, from);
    }
    for (long top = first; top < end; top += HEIGHT) {
      VECTOR sums[HEIGHT];
      global const T *lines[HEIGHT];
#pragma unroll
      for (int line = 0; line < HEIGHT; line++) {
        sums[line] = 0;
        lines[line] = a + min(top + line, end - 1) * depth + start;
      }
      for (int step = 0; step < steps; step++) {
#pragma unroll
        for (int line = 0; line < HEIGHT; line++) sums[line] += lines[line][step] * slab[step];
      }
#pragma unroll
      for (int line = 0; line < HEIGHT; line++) {
        if (top + line >= end) continue;
        global T *to = result + (top + line) * columns + left;
        if (width == WIDTH) {
          WIDE(vstore, WIDTH)(start > 0 ? WIDE(vload, WIDTH)(0, to) + sums[line] : sums[line], 0, to);
        } else {
          WIDE(vstore, WIDTH)(sums[line], 0, edge);
          for (int lane = 0; lane < width; lane++) to[lane] = start > 0 ? to[lane] + edge[lane] : edge[lane];
        }
      }
    }
  }
}
