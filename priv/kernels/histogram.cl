// Adds one to `counts` at each element's BIN, unless that is negative. Each group takes `run` elements,
// and counts by itself if there are at most LOCAL_BINS bins.

#define LOCAL_BINS 4096
#ifdef RUNS
#define COUNT(place) (*(place))++
#else
#define COUNT(place) atomic_inc(place)
#endif
#define ADD(bin)                                            \
  if ((ulong) (bin) < local_bins) COUNT(&found[bin]);       \
  else if ((ulong) (bin) < bins) atomic_inc(&counts[bin])
#define CHUNK 256

KERNEL ocl_histogram(global uint *counts, long bins, long width, long run OPERANDS) {
  local uint found[LOCAL_BINS];
  const int item = get_local_id(0), local_bins = bins <= LOCAL_BINS ? bins : 0;
  const long first = get_group_id(0) * run, end = min(first + run, width);
  for (int bin = item; bin < local_bins; bin += GROUP) found[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
#ifdef RUNS
  // The bins are computed in a loop of their own, which can use vectors.
  for (long start = first; start < end; start += CHUNK) {
    long own[CHUNK];
    const long count = min(end - start, (long) CHUNK);
    ROLLED for (long at = 0; at < count; at++) own[at] = BIN(start + at);
    for (long at = 0; at < count; at++) ADD(own[at]);
  }
#else
  for (long index = first + item; index < end; index += GROUP) {
    const long bin = BIN(index);
    ADD(bin);
  }
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int bin = item; bin < local_bins; bin += GROUP) {
    if (found[bin] > 0) atomic_add(&counts[bin], found[bin]);
  }
}
