// Counts one digit of the keys in each part of `run` keys. `counts` is digits x parts.

#define DIGIT(key) ((uint) ((key) >> shift) & (DIGITS - 1))

KERNEL ocl_sort_count(global uint *counts, global const KEY *keys, long length, long run, int shift) {
  const long part = get_group_id(0), parts = get_num_groups(0), end = min(part * run + run, length);
#ifdef RUNS
  // Four tables, so that a repeated digit does not wait for its own last count.
  uint found[4][DIGITS] = {{0}};
  long index = part * run;
  for (; index + 4 <= end; index += 4) {
#pragma unroll
    for (int table = 0; table < 4; table++) found[table][DIGIT(keys[index + table])]++;
  }
  for (; index < end; index++) found[0][DIGIT(keys[index])]++;
  for (int digit = 0; digit < DIGITS; digit++) {
    counts[digit * parts + part] = found[0][digit] + found[1][digit] + found[2][digit] + found[3][digit];
  }
#else
  local uint found[DIGITS];
  const int item = get_local_id(0);
  for (int digit = item; digit < DIGITS; digit += GROUP) found[digit] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (long index = part * run + item; index < end; index += GROUP) atomic_inc(&found[DIGIT(keys[index])]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int digit = item; digit < DIGITS; digit += GROUP) counts[digit * parts + part] = found[digit];
#endif
}
