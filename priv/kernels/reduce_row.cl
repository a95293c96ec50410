// One reduction of rows.cl: of a row's VALUE, over up to `run` columns from `first`.

#if defined(RUNS) && defined(FLIP)

// The extreme of floats, as the greatest of integers in their order, which a compiler may reorder into vectors. FLIP
// turns that order around for a minimum.
OCL_INLINE float NAME(const ocl_totals totals, long row, long first, long run OPERANDS) {
  const long end = min(first + run, LENGTH());
  int best = INT_MIN;
  for (long column = first; column < end; column++) {
    const float value = VALUE(row, column);
    const int key = value != value ? INT_MAX : FLIP(as_int(value) ^ (as_int(value) >> 31 & INT_MAX));
    best = best > key ? best : key;
  }
  return first >= end ? NEUTRAL() : best == INT_MAX ? NAN : as_float(FLIP(best) ^ (FLIP(best) >> 31 & INT_MAX));
}

#elif defined(RUNS)

// Sums of floats stay accurate because no chain of operations is longer than this, or than run / CHAIN.
#define CHAIN 128

OCL_INLINE T NAME(const ocl_totals totals, long row, long first, long run OPERANDS) {
  const long end = min(first + run, LENGTH());
  const T neutral = NEUTRAL();
  long next = first;
  T total = neutral;
#ifdef LANES
  // The compiler may not reorder floats into vectors by itself.
  while (next + LANES <= end) {
#ifdef STAGED
    T staged[LANES * CHAIN];
    const long start = next, count = min((end - start) / LANES, (long) CHAIN) * LANES;
    OCL_VECTORISE
    for (long column = 0; column < count; column++) staged[column] = VALUE(row, start + column);
#define ELEMENT(column) staged[column - start]
#else
#define ELEMENT(column) VALUE(row, column)
#endif
    T lanes[LANES];
#pragma unroll
    for (int lane = 0; lane < LANES; lane++) lanes[lane] = neutral;
    // Intel's compiler would make vectors across this loop, with a gather for each load.
#pragma clang loop vectorize(disable) unroll(disable)
    for (const long last = min(next + LANES * (CHAIN - 1), end - LANES); next <= last; next += LANES) {
#pragma unroll
      for (int lane = 0; lane < LANES; lane++) lanes[lane] = COMBINE(lanes[lane], ELEMENT(next + lane));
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
    for (const long stop = min(next + CHAIN, end); next < stop; next++) chain = COMBINE(chain, VALUE(row, next));
    total = COMBINE(total, chain);
  }
  return total;
}

#else

// Every work-item of the group gets the result.
OCL_INLINE T NAME(local T *shared, const ocl_totals totals, long row, long first, long run OPERANDS) {
  const int item = get_local_id(0);
  const long end = min(first + run, LENGTH());
#ifdef COMMUTATIVE
  const long from = first + item, to = end, step = GROUP;
#else
  const long share = (end - first + GROUP - 1) / GROUP, from = first + item * share, to = min(from + share, end);
  const long step = 1;
#endif
  T total = NEUTRAL();
  for (long column = from; column < to; column += step) total = COMBINE(total, VALUE(row, column));
  shared[item] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  // Neighbours are paired, which keeps the order.
  for (int gap = 1; gap < GROUP; gap *= 2) {
    const int left = 2 * gap * item;
    if (left + gap < GROUP) shared[left] = COMBINE(shared[left], shared[left + gap]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return shared[0];
}

#endif
