// Reduces each row of VALUE to `parts` results, one for every `run` columns. A task is one of those.

#ifdef RUNS

// Sums of floats stay accurate because no chain of operations is longer than this, or than run / CHAIN.
#define CHAIN 128

KERNEL ocl_reduce_rows(global T *result, T neutral, long rows, long width, long run, long parts, long batch OPERANDS) {
  const long first_task = get_global_id(0) * batch, end_task = min(first_task + batch, rows * parts);
  long row = first_task / parts, part = first_task % parts;
  for (long task = first_task; task < end_task; task++) {
    long next = part * run;
    const long start = row * width, end = min(next + run, width);
    T total = neutral;
#ifdef LANES
    // The compiler may not reorder floats into vectors by itself.
    while (next + LANES <= end) {
      T lanes[LANES];
#pragma unroll
      for (int lane = 0; lane < LANES; lane++) lanes[lane] = neutral;
      // Intel's compiler would make vectors across this loop, with a gather for each load.
#pragma clang loop vectorize(disable) unroll(disable)
      for (const long last = min(next + LANES * (CHAIN - 1), end - LANES); next <= last; next += LANES) {
#pragma unroll
        for (int lane = 0; lane < LANES; lane++) {
          const long column = next + lane, index = start + column;
          lanes[lane] = COMBINE(lanes[lane], VALUE());
        }
      }
#pragma unroll
      for (int count = LANES / 2; count > 0; count /= 2) {
#pragma unroll
        for (int lane = 0; lane < LANES / 2; lane++) {
          if (lane < count) lanes[lane] = COMBINE(lanes[lane], lanes[lane + count]);
        }
      }
      total = COMBINE(total, lanes[0]);
    }
#endif
    while (next < end) {
      T chain = neutral;
      for (const long stop = min(next + CHAIN, end); next < stop; next++) {
        const long column = next, index = start + column;
        chain = COMBINE(chain, VALUE());
      }
      total = COMBINE(total, chain);
    }
    result[task] = total;
    if (++part == parts) part = 0, row++;
  }
}

#else

KERNEL ocl_reduce_rows(global T *result, T neutral, long rows, long width, long run, long parts, long batch OPERANDS) {
  local T totals[GROUP];
  const int item = get_local_id(0);
  const long task = get_group_id(0), row = task / parts;
  const long first = task % parts * run, end = min(first + run, width);
#ifdef COMMUTATIVE
  const long from = first + item, to = end, step = GROUP;
#else
  const long share = (run + GROUP - 1) / GROUP, from = first + item * share, to = min(from + share, end), step = 1;
#endif
  T total = neutral;
  for (long column = from; column < to; column += step) {
    const long index = row * width + column;
    total = COMBINE(total, VALUE());
  }
  totals[item] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  // Neighbours are paired, which keeps the order.
  for (int gap = 1; gap < GROUP; gap *= 2) {
    const int left = 2 * gap * item;
    if (left + gap < GROUP) totals[left] = COMBINE(totals[left], totals[left + gap]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (item == 0) result[task] = totals[0];
}

#endif
