// One reduction of rows.cl: of a row's VALUE, over up to `run` columns from `first`.

// The kernel's own parameters have it, and Oclgrind cannot run what it leaves behind in a function that is inlined.
#define restrict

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

#elif defined(RUNS) && defined(EXACT) && defined(COMMUTATIVE) && !defined(LARGE_VALUE)

// Integers may be combined in any order. A core reads memory quicker from several places at once.
OCL_INLINE T NAME(const ocl_totals totals, long row, long first, long run OPERANDS) {
  const long end = min(first + run, LENGTH()), half_run = end - first < 256 ? 0 : (end - first) / 128 * 64;
  T total = NEUTRAL();
  for (long column = first; column < first + half_run; column++) {
    total = COMBINE(total, COMBINE(VALUE(row, column), VALUE(row, column + half_run)));
  }
  ROLLED for (long column = first + 2 * half_run; column < end; column++) total = COMBINE(total, VALUE(row, column));
  return total;
}

#elif defined(RUNS)

// Sums of floats stay accurate because no chain of operations is longer than this, or than run / CHAIN.
#define CHAIN 128

#ifdef LANES
// The compiler may not reorder floats into vectors by itself, and may make only narrow ones of an array of lanes.
#ifdef IS_SUM
#define BEGIN_LANES WIDE(T, LANES) sums = 0;
#define ADD_LANES(ELEMENT, start) {                       \
  T values[LANES];                                        \
  EACH(lane, LANES) values[lane] = ELEMENT(start + lane); \
  sums += WIDE(vload, LANES)(0, values);                  \
}
#if LANES == 16
#define EIGHT_SUMS (sums.lo + sums.hi)
#else
#define EIGHT_SUMS sums
#endif
#define END_LANES                                        \
  const WIDE(T, 4) four = EIGHT_SUMS.lo + EIGHT_SUMS.hi; \
  total += (four.x + four.z) + (four.y + four.w);
#else
#define BEGIN_LANES \
  T lanes[LANES];   \
  EACH(lane, LANES) lanes[lane] = neutral;
#define ADD_LANES(ELEMENT, start) { EACH(lane, LANES) lanes[lane] = COMBINE(lanes[lane], ELEMENT(start + lane)); }
#define END_LANES                                                                                    \
  _Pragma("unroll") for (int count = LANES / 2; count > 0; count /= 2) {                             \
    EACH(lane, LANES / 2) if (lane < count) lanes[lane] = COMBINE(lanes[lane], lanes[lane + count]); \
  }                                                                                                  \
  total = COMBINE(total, lanes[0]);
#endif
#define COMPUTED(column) VALUE(row, column)
#define FROM_STAGE(column) staged[column - start]
#endif

OCL_INLINE T NAME(const ocl_totals totals, long row, long first, long run OPERANDS) {
  const long end = min(first + run, LENGTH());
  const T neutral = NEUTRAL();
  long next = first;
  T total = neutral;
#ifdef LANES
#if defined(IS_SUM) && !defined(LARGE_VALUE)
  // A core reads memory quicker from several places at once, so a long run is cut into four.
  const long quarter = (end - first) / (LANES * CHAIN) * (LANES * CHAIN / 4);
  SCALAR while (next < first + quarter) {
    BEGIN_LANES
    SCALAR for (const long stop = next + LANES * CHAIN / 4; next < stop; next += LANES) {
      EACH(part, 4) ADD_LANES(COMPUTED, next + part * quarter)
    }
    END_LANES
  }
  next += 3 * quarter;
#endif
  while (next + LANES <= end) {
#ifdef STAGED
    T staged[LANES * CHAIN];
    const long start = next, count = min((end - start) / LANES, (long) CHAIN) * LANES;
    OCL_VECTORISE
    for (long column = 0; column < count; column++) staged[column] = VALUE(row, start + column);
#define ELEMENT FROM_STAGE
#else
#define ELEMENT COMPUTED
#endif
    BEGIN_LANES
    // Intel's compiler would make vectors across this loop, with a gather for each load.
    SCALAR for (const long last = min(next + LANES * (CHAIN - 1), end - LANES); next <= last; next += LANES) {
      ADD_LANES(ELEMENT, next)
    }
    END_LANES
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

// A subgroup's own extremes of floats would ignore NaN. Every work-item calls both built-ins.
#define OR_NAN(EXTREME, x) (other_than_nan = EXTREME(x), sub_group_any((x) != (x)) ? (T) NAN : other_than_nan)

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
  long column = from;
#ifndef LARGE_VALUE
  // Four loads are in flight at a time.
  ROLLED for (; column + 3 * step < to; column += 4 * step) {
    T values[4];
    EACH(each, 4) values[each] = VALUE(row, column + each * step);
    total = COMBINE(total, COMBINE(COMBINE(values[0], values[1]), COMBINE(values[2], values[3])));
  }
#endif
  ROLLED for (; column < to; column += step) total = COMBINE(total, VALUE(row, column));

#if defined(ACROSS_SUBGROUP) && defined(SUBGROUPS) && defined(HAS_SUBGROUPS)
  T other_than_nan;
  total = ACROSS_SUBGROUP(total);
  if (get_sub_group_local_id() == 0) shared[get_sub_group_id()] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  total = NEUTRAL();
  for (uint other = get_sub_group_local_id(); other < get_num_sub_groups(); other += get_sub_group_size()) {
    total = COMBINE(total, shared[other]);
  }
  return ACROSS_SUBGROUP(total);
#else
  shared[item] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  // Neighbours are joined, four at a time, which keeps the order.
  for (int gap = 1; gap < GROUP; gap *= 4) {
    const int left = 4 * gap * item;
    if (left + gap < GROUP) {
      T joined = shared[left];
      EACH(more, 3) if (left + (more + 1) * gap < GROUP) joined = COMBINE(joined, shared[left + (more + 1) * gap]);
      shared[left] = joined;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return shared[0];
#endif
}

#endif
