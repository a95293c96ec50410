// Sums, extremes and scans over a work-group, in the order of its indices. `shared` has an element for each work-item.

OCL_INLINE int F(group_rank)(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

OCL_INLINE int F(group_count)(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

// Gives the scan's element at `wanted`. The last barrier frees `shared` for the next use.
#define SCAN(name, JOIN)                                                      \
  OCL_INLINE T F(name)(local T *shared, T value, int wanted) {                \
    const int own = F(group_rank)();                                          \
    shared[own] = value;                                                      \
    barrier(CLK_LOCAL_MEM_FENCE);                                             \
    for (int gap = 1; gap < F(group_count)(); gap *= 2) {                     \
      if (own >= gap) value = JOIN(shared[own - gap], value);                 \
      barrier(CLK_LOCAL_MEM_FENCE);                                           \
      shared[own] = value;                                                    \
      barrier(CLK_LOCAL_MEM_FENCE);                                           \
    }                                                                         \
    value = shared[wanted];                                                   \
    barrier(CLK_LOCAL_MEM_FENCE);                                             \
    return value;                                                             \
  }
SCAN(scan_sum, F(add))
SCAN(scan_min, F(minimum))
SCAN(scan_max, F(maximum))

OCL_INLINE T F(group_sum)(local T *shared, T value) { return F(scan_sum)(shared, value, F(group_count)() - 1); }
OCL_INLINE T F(group_min)(local T *shared, T value) { return F(scan_min)(shared, value, F(group_count)() - 1); }
OCL_INLINE T F(group_max)(local T *shared, T value) { return F(scan_max)(shared, value, F(group_count)() - 1); }
OCL_INLINE T F(group_cumulative_sum)(local T *shared, T value) { return F(scan_sum)(shared, value, F(group_rank)()); }
OCL_INLINE T F(group_cumulative_min)(local T *shared, T value) { return F(scan_min)(shared, value, F(group_rank)()); }
OCL_INLINE T F(group_cumulative_max)(local T *shared, T value) { return F(scan_max)(shared, value, F(group_rank)()); }
