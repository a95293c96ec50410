// Moves each part of `run` keys to its place by one digit, keeping the order of equal digits.
// `starts` is the exclusive scan of sort_count's result. With ORDER, positions move along with the
// keys; a null `order` stands for 0, 1, 2, ...

#define DIGIT(key) ((uint) ((key) >> shift) & (DIGITS - 1))
#ifdef ORDER
#define MOVE_ORDER(to, from) moved_order[to] = order ? order[from] : (uint) (from)
#else
#define MOVE_ORDER(to, from)
#endif
#define PLUS(a, b) ((a) + (b))

KERNEL sort_move(global KEY *restrict moved, global const KEY *restrict keys, global uint *restrict moved_order,
                 global const uint *restrict order, global const uint *restrict starts, long length, long run,
                 int shift) {
  const long part = get_group_id(0), parts = get_num_groups(0), first = part * run;
  const long count = min(run, length - first);
#ifdef RUNS
  uint next[DIGITS];
  for (int digit = 0; digit < DIGITS; digit++) next[digit] = starts[digit * parts + part];
  for (long index = first; index < first + count; index++) {
    const KEY key = keys[index];
    const uint to = next[DIGIT(key)]++;
    moved[to] = key;
    MOVE_ORDER(to, index);
  }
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
    MOVE_ORDER(to, first + sources[at]);
  }
#endif
}
