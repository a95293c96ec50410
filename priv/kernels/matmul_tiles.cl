// Products of LEFT (rows x depth) and RIGHT (depth x columns), through tiles in local memory. A group is ACROSS
// work-items wide, and each of them makes EACH x EACH results.

#define ACROSS (GROUP < MOST_ACROSS ? GROUP : MOST_ACROSS)
#define DOWN (GROUP / ACROSS)
#define HEIGHT (DOWN * EACH)
#define WIDTH (ACROSS * EACH)
#define STEPS 8
// Short chains of additions keep floats accurate.
#define CHAIN 256
// In one expression with the sum, a product of floats can be a fused multiply-add.
#ifndef TIMES
#define TIMES(a, b) (a) * (b)
#endif

KERNEL ocl_matmul_tiles(long rows, long depth, long columns OPERANDS) {
  local T of_a[STEPS][HEIGHT + 1], of_b[STEPS][WIDTH];
  const int item = get_local_id(0), x = item % ACROSS, y = item / ACROSS;
  const long tiles = (columns + WIDTH - 1) / WIDTH, bands = (rows + HEIGHT - 1) / HEIGHT;
  const long batch = get_group_id(0) / tiles / bands;
  const long top = get_group_id(0) / tiles % bands * HEIGHT, left = get_group_id(0) % tiles * WIDTH;
  T sums[EACH][EACH], totals[EACH][EACH];
  for (int i = 0; i < EACH * EACH; i++) sums[i / EACH][i % EACH] = totals[i / EACH][i % EACH] = 0;
  for (long start = 0; start < depth; start += STEPS) {
    for (int at = item; at < STEPS * HEIGHT; at += GROUP) {
      const long row = top + at / STEPS, step = start + at % STEPS;
      of_a[at % STEPS][at / STEPS] = row < rows && step < depth ? LEFT(batch, row, step) : 0;
    }
    for (int at = item; at < STEPS * WIDTH; at += GROUP) {
      const long step = start + at / WIDTH, column = left + at % WIDTH;
      of_b[at / WIDTH][at % WIDTH] = step < depth && column < columns ? RIGHT(batch, step, column) : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < STEPS; step++) {
      for (int i = 0; i < EACH; i++) {
        for (int j = 0; j < EACH; j++) sums[i][j] += TIMES(of_a[step][y + i * DOWN], of_b[step][x + j * ACROSS]);
      }
    }
    if ((start + STEPS) % CHAIN == 0) {
      for (int i = 0; i < EACH * EACH; i++) {
        totals[i / EACH][i % EACH] += sums[i / EACH][i % EACH];
        sums[i / EACH][i % EACH] = 0;
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int i = 0; i < EACH; i++) {
    for (int j = 0; j < EACH; j++) {
      const long row = top + y + i * DOWN, column = left + x + j * ACROSS;
      if (row < rows && column < columns) STORE(batch, row, column, totals[i][j] + sums[i][j]);
    }
  }
}
