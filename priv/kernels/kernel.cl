// What every template can use. GROUP is the size of its work-groups.

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void

// Makes each of a group's `values` the JOIN of itself and all before it. Every work-item must get here.
#define GROUP_SCAN(STATE, JOIN, values)                                  \
  barrier(CLK_LOCAL_MEM_FENCE);                                          \
  for (int gap = 1; gap < GROUP; gap *= 2) {                             \
    const int own = get_local_id(0);                                     \
    STATE joined = values[own];                                          \
    if (own >= gap) joined = JOIN(values[own - gap], joined);            \
    barrier(CLK_LOCAL_MEM_FENCE);                                        \
    values[own] = joined;                                                \
    barrier(CLK_LOCAL_MEM_FENCE);                                        \
  }

// Before a loop, it keeps vectors when a result is written over an input. They would share a user's private array.
#if defined(OWN_CODE) && !defined(OCL_NO_VECTORS)
#define OCL_VECTORISE _Pragma("clang loop vectorize(assume_safety)")
#else
#define OCL_VECTORISE
#endif
