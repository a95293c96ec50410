// Reduces VALUE, of blocks x length x width, to blocks x parts x width: one result for every `run` steps.
// A task is up to TILE neighbouring results.

KERNEL ocl_reduce_columns(long blocks, long length, long width, long run, long parts, long batch OPERANDS) {
  const long tiles = (width + TILE - 1) / TILE;
  const long first_task = get_global_id(0) * batch, end_task = min(first_task + batch, blocks * parts * tiles);
  for (long task = first_task; task < end_task; task++) {
    const long left = task % tiles * TILE, count = min(width - left, (long) TILE);
    const long block = task / tiles / parts, first = task / tiles % parts * run, end = min(first + run, length);
    T totals[TILE];
    for (long lane = 0; lane < count; lane++) totals[lane] = NEUTRAL();
    for (long step = first; step < end; step++) {
      for (long lane = 0; lane < count; lane++) totals[lane] = COMBINE(totals[lane], VALUE(block, left + lane, step));
    }
    for (long lane = 0; lane < count; lane++) STORE(task / tiles, left + lane, totals[lane]);
  }
}
