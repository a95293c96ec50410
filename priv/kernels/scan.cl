// A scan of VALUE in two launches, over parts of `run` elements. The first stores each part's total.
// The second is `emitting`: it calls EMIT with what precedes each element, without it and with it.

#ifdef HEAD
// A segment starts where HEAD is true.
// FLAG is no wider than T, since Oclgrind cannot copy three bytes of padding.
typedef struct { T value; FLAG has_head; } ocl_state;
OCL_INLINE ocl_state ocl_state_of(T value, int has_head) {
  const ocl_state state = {value, has_head};
  return state;
}
#define STATE ocl_state
#define NOTHING ocl_state_of(NEUTRAL(), 0)
#define ELEMENT ocl_state_of(VALUE(index), HEAD(index) != 0)
#define JOIN(a, b) ((b).has_head ? (b) : ocl_state_of(COMBINE((a).value, (b).value), (a).has_head))
#define REPORT(before, through) EMIT(index, HEAD(index) != 0 ? NEUTRAL() : (before).value, (through).value)
#else
#define STATE T
#define NOTHING NEUTRAL()
#define ELEMENT VALUE(index)
#define JOIN(a, b) COMBINE(a, b)
#define REPORT(before, through) EMIT(index, before, through)
#endif

#ifdef RUNS

// Floats stay accurate because small totals are added up before they meet a large one.
#define CHAIN 512

KERNEL ocl_scan(global STATE *totals, int emitting, long width, long run OPERANDS) {
  const long part = get_global_id(0), end = min(part * run + run, width);
  STATE carry = NOTHING, running = NOTHING;
  for (long earlier = 0; emitting && earlier < part; earlier++) carry = JOIN(carry, totals[earlier]);
  for (long start = part * run; start < end; start += CHAIN) {
    const long stop = min(start + CHAIN, end);
    STATE chain = NOTHING;
    if (emitting) {
      const STATE base = JOIN(carry, running);
      STATE before = base;
      for (long index = start; index < stop; index++) {
        const STATE element = ELEMENT;
        chain = JOIN(chain, element);
        const STATE through = JOIN(base, chain);
        REPORT(before, through);
        before = through;
      }
    } else {
      for (long index = start; index < stop; index++) {
        const STATE element = ELEMENT;
        chain = JOIN(chain, element);
      }
    }
    running = JOIN(running, chain);
  }
  if (!emitting) totals[part] = running;
}

#else

// Of a tile, each work-item scans so many. An odd number keeps them in different banks.
#define OWN 7
#ifdef SUBGROUPS
#define SCAN_SUMS GROUP_SUMS(STATE, sums)
#else
#define SCAN_SUMS GROUP_SCAN(STATE, JOIN, sums)
#endif

KERNEL ocl_scan(global STATE *totals, int emitting, long width, long run OPERANDS) {
  local STATE tile[GROUP * OWN], sums[GROUP];
  const int item = get_local_id(0);
  const long part = get_group_id(0), end = min(part * run + run, width);

  const long preceding = emitting ? part : 0, share = (preceding + GROUP - 1) / GROUP;
  STATE shared = NOTHING;
  for (long earlier = item * share; earlier < min(item * share + share, preceding); earlier++) {
    shared = JOIN(shared, totals[earlier]);
  }
  sums[item] = shared;
  SCAN_SUMS
  const STATE carry = sums[GROUP - 1];

  STATE running = NOTHING;
  for (long start = part * run; start < end; start += GROUP * OWN) {
    for (int each = 0; each < OWN; each++) {
      const int at = each * GROUP + item;
      const long index = start + at;
      tile[at] = index < end ? ELEMENT : NOTHING;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    STATE chain = NOTHING;
    for (int each = 0; each < OWN; each++) {
      chain = JOIN(chain, tile[item * OWN + each]);
      tile[item * OWN + each] = chain;
    }
    sums[item] = chain;
    SCAN_SUMS
    const STATE base = JOIN(carry, running);
    for (int each = 0; each < OWN; each++) {
      const int at = each * GROUP + item;
      const long index = start + at;
      if (emitting && index < end) {
        const STATE prefix = at < OWN ? base : JOIN(base, sums[at / OWN - 1]);
        const STATE before = at % OWN == 0 ? prefix : JOIN(prefix, tile[at - 1]);
        const STATE through = JOIN(prefix, tile[at]);
        REPORT(before, through);
      }
    }
    running = JOIN(running, sums[GROUP - 1]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (!emitting && item == 0) totals[part] = running;
}

#endif
