// Sorts rows of KEY_AT with a bitonic network, and calls STORE with each key, or with ORDER the column that it came
// from. Every comparison puts the lesser first, so those beyond a row's end can be left out. A row has at most
// 2^`levels` keys, which is no more than MOST.

// Calls COMPARE(low, high) for the pairs from `first` on of each step, and then SYNCHRONISE.
#define NETWORK(first, pairs, stride)                                 \
  for (int size = 2; size <= 1 << levels; size *= 2) {                \
    for (int gap = size / 2; gap > 0; gap /= 2) {                     \
      const int partner = gap == size / 2 ? size - 1 : gap;           \
      for (int pair = first; pair < pairs; pair += stride) {          \
        const int low = pair + (pair & -gap), high = low ^ partner;   \
        if ((high & ((1 << levels) - 1)) < length) COMPARE(low, high) \
      }                                                               \
      SYNCHRONISE;                                                    \
    }                                                                 \
  }

// Of equal keys the earlier comes first, which makes the sort stable.
#ifdef ORDER
#define COMPARE(low, high) {                                               \
  const KEYS a = AT(keys, low), b = AT(keys, high);                        \
  const PLACES of_a = AT(places, low), of_b = AT(places, high);            \
  const PLACES first = (a < b) | ((a == b) & (of_a < of_b)) ? of_a : of_b; \
  AT(keys, low) = a < b ? a : b, AT(keys, high) = a < b ? b : a;           \
  AT(places, low) = first, AT(places, high) = of_a ^ of_b ^ first;         \
}
#define SORTED places
#else
#define COMPARE(low, high) {                                     \
  const KEYS a = AT(keys, low), b = AT(keys, high);              \
  AT(keys, low) = a < b ? a : b, AT(keys, high) = a < b ? b : a; \
}
#define SORTED keys
#endif

#ifdef RUNS

// Each lane of a vector is another row. A work-item takes `run` rows.
#define KEYS WIDE(WORD, 16)
#define PLACES KEYS
#define AT(array, column) array[column].all
#define SYNCHRONISE
#define LANE(vectors) vectors[column].lanes[lane]

KERNEL ocl_sort_network(long rows, int length, int levels, long run OPERANDS) {
  union { KEYS all; WORD lanes[16]; } keys[MOST], places[MOST];
  const long first = get_global_id(0) * run, end = min(first + run, rows);
  for (long top = first; top < end; top += 16) {
    const int lanes = min(end - top, 16L);
    for (int lane = 0; lane < lanes; lane++) {
      SCALAR for (long column = 0; column < length; column++) LANE(keys) = KEY_AT(top + lane, column);
    }
#ifdef ORDER
    SCALAR for (int column = 0; column < length; column++) places[column].all = column;
#endif
    NETWORK(0, (1 << levels) / 2, 1)
    for (int lane = 0; lane < lanes; lane++) {
      SCALAR for (long column = 0; column < length; column++) STORE(top + lane, column, LANE(SORTED));
    }
  }
}

#else

// A group takes `run` rows, which lie side by side in local memory.
#define KEYS WORD
#define PLACES ushort
#define AT(array, at) array[at]
#define SYNCHRONISE barrier(CLK_LOCAL_MEM_FENCE)

KERNEL ocl_sort_network(long rows, int length, int levels, long run OPERANDS) {
  local WORD keys[MOST];
#ifdef ORDER
  local ushort places[MOST];
#endif
  const long top = get_group_id(0) * run;
  const int item = get_local_id(0), count = min(run, rows - top) << levels;
  for (int at = item; at < count; at += GROUP) {
    const int column = at & ((1 << levels) - 1);
    if (column < length) keys[at] = KEY_AT(top + (at >> levels), column);
#ifdef ORDER
    places[at] = column;
#endif
  }
  SYNCHRONISE;
  NETWORK(item, count / 2, GROUP)
  for (int at = item; at < count; at += GROUP) {
    const int column = at & ((1 << levels) - 1);
    if (column < length) STORE(top + (at >> levels), column, SORTED[at]);
  }
}

#endif
