// Moves each part of `run` keys to its place by one digit, keeping the order of equal digits.
// `starts` is the exclusive scan of sort_count's result. With ORDER, positions move along with the
// keys; a null `order` stands for 0, 1, 2, ...

#define DIGIT(key) ((uint) ((key) >> shift) & (DIGITS - 1))
#ifdef ORDER
#define WITH_ORDER(statement) statement
#else
#define WITH_ORDER(statement)
#endif
#define ORDER_AT(index) (order ? order[index] : (uint) (index))
#define LINE 16
#define WRITE_WAITING(digit)                                                                \
  for (; written[digit] < next[digit]; written[digit]++) {                                  \
    moved[written[digit]] = waiting[digit][written[digit] % LINE];                          \
    WITH_ORDER(moved_order[written[digit]] = waiting_order[digit][written[digit] % LINE]);  \
  }
#define PLUS(a, b) ((a) + (b))

KERNEL ocl_sort_move(global KEY *restrict moved, global const KEY *restrict keys, global uint *restrict moved_order,
                     global const uint *restrict order, global const uint *restrict starts, long length, long run,
                     int shift) {
  const long part = get_group_id(0), parts = get_num_groups(0), first = part * run;
  const long count = min(run, length - first);
#ifdef RUNS
  // Keys wait until they fill a cache line. Written one by one, those of a regular input would all
  // compete for the same few places in the cache.
  KEY waiting[DIGITS][LINE];
#ifdef ORDER
  uint waiting_order[DIGITS][LINE];
#endif
  uint next[DIGITS], written[DIGITS];
  for (int digit = 0; digit < DIGITS; digit++) next[digit] = written[digit] = starts[digit * parts + part];
  for (long index = first; index < first + count; index++) {
    const KEY key = keys[index];
    const uint digit = DIGIT(key), to = next[digit]++;
    waiting[digit][to % LINE] = key;
    WITH_ORDER(waiting_order[digit][to % LINE] = ORDER_AT(index));
    if (to % LINE < LINE - 1) continue;
    if (to - written[digit] == LINE - 1) {
      vstore16(vload16(0, waiting[digit]), to / LINE, moved);
      WITH_ORDER(vstore16(vload16(0, waiting_order[digit]), to / LINE, moved_order));
      written[digit] = to + 1;
    } else {
      WRITE_WAITING(digit)
    }
  }
  for (int digit = 0; digit < DIGITS; digit++) WRITE_WAITING(digit)
#else
  // The part is sorted in local memory first, so that neighbouring work-items write neighbouring keys.
  local KEY tile[GROUP * EACH];
  local ushort ranks[DIGITS * GROUP], sums[GROUP], sources[GROUP * EACH], firsts[DIGITS];
  const int item = get_local_id(0);
  for (int at = item; at < count; at += GROUP) tile[at] = keys[first + at];
  for (int digit = 0; digit < DIGITS; digit++) ranks[digit * GROUP + item] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const int own_end = min(item * EACH + EACH, (int) count);
  for (int at = item * EACH; at < own_end; at++) ranks[DIGIT(tile[at]) * GROUP + item]++;
  barrier(CLK_LOCAL_MEM_FENCE);

  ushort total = 0;
  for (int entry = 0; entry < DIGITS; entry++) total += ranks[item * DIGITS + entry];
  sums[item] = total;
  GROUP_SCAN(ushort, PLUS, sums)
  ushort rank = sums[item] - total;
  for (int entry = item * DIGITS; entry < item * DIGITS + DIGITS; entry++) {
    const ushort found = ranks[entry];
    ranks[entry] = rank;
    if (entry % GROUP == 0) firsts[entry / GROUP] = rank;
    rank += found;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int at = item * EACH; at < own_end; at++) sources[ranks[DIGIT(tile[at]) * GROUP + item]++] = at;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int at = item; at < count; at += GROUP) {
    const KEY key = tile[sources[at]];
    const uint to = starts[DIGIT(key) * parts + part] + at - firsts[DIGIT(key)];
    moved[to] = key;
    WITH_ORDER(moved_order[to] = ORDER_AT(first + sources[at]));
  }
#endif
}
