// What every template can use. GROUP is the size of its work-groups.

#if GROUP == 1 && defined(cl_intel_vec_len_hint)
// Or Intel's compiler would spend its time on a second copy of the kernel, for vectors of work-items.
#define KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1), intel_vec_len_hint(1))) void
#else
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#endif

// A loop that is unrolled, so that the arrays which it indexes can be registers.
#define EACH(name, count) _Pragma("unroll") for (int name = 0; name < (count); name++)
// Loops that would gain nothing by more copies of their body, which take long to compile.
#define ROLLED _Pragma("clang loop unroll(disable)")
#define SCALAR _Pragma("clang loop unroll(disable) vectorize(disable)")

// WIDE(float, 4) is float4.
#define JOINED(a, b) a##b
#define WIDE(name, width) JOINED(name, width)

// Transposes an array of 16 vectors of 16.
#define TRANSPOSE(VECTOR, square)                                                    \
  EACH(round, 4) {                                                                   \
    VECTOR unzipped[16];                                                             \
    EACH(pair, 8) {                                                                  \
      unzipped[pair] = (VECTOR)(square[2 * pair].even, square[2 * pair + 1].even);   \
      unzipped[pair + 8] = (VECTOR)(square[2 * pair].odd, square[2 * pair + 1].odd); \
    }                                                                                \
    EACH(line, 16) square[line] = unzipped[line];                                    \
  }

// Where an element goes in local memory, so that those a power of two apart are in different banks.
#define SKEWED(at) ((at) + ((at) >> 5))

// A schedule asks for them with SUBGROUPS.
#if defined(cl_khr_subgroups) || defined(cl_intel_subgroups) || defined(__opencl_c_subgroups)
#define HAS_SUBGROUPS
#endif
#if defined(cl_khr_subgroups) && __OPENCL_C_VERSION__ == 200
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

// Makes each of a group's `values` the JOIN of itself and all before it, by Sklansky's network. Every work-item must
// get here.
#define GROUP_SCAN(STATE, JOIN, values)                                    \
  barrier(CLK_LOCAL_MEM_FENCE);                                            \
  for (int gap = 1; gap < GROUP; gap *= 2) {                               \
    const int own = get_local_id(0);                                       \
    if (own & gap) {                                                       \
      const STATE earlier = values[(own & -gap) - 1], later = values[own]; \
      values[own] = JOIN(earlier, later);                                  \
    }                                                                      \
    barrier(CLK_LOCAL_MEM_FENCE);                                          \
  }

// The same for sums. Only a group's last subgroup may be smaller than the others.
#if defined(SUBGROUPS) && defined(HAS_SUBGROUPS)
#define GROUP_SUMS(STATE, values) {                                                          \
  const int size = get_max_sub_group_size(), start = get_sub_group_id() * size;              \
  const int lane = get_sub_group_local_id();                                                 \
  barrier(CLK_LOCAL_MEM_FENCE);                                                              \
  const STATE within = sub_group_scan_inclusive_add(values[start + lane]);                   \
  values[start + lane] = within;                                                             \
  barrier(CLK_LOCAL_MEM_FENCE);                                                              \
  STATE earlier = 0;                                                                         \
  for (int last = lane * size + size - 1; last < start; last += size * get_sub_group_size()) \
    earlier += values[last];                                                                 \
  earlier = sub_group_reduce_add(earlier);                                                   \
  barrier(CLK_LOCAL_MEM_FENCE);                                                              \
  values[start + lane] = earlier + within;                                                   \
  barrier(CLK_LOCAL_MEM_FENCE);                                                              \
}
#else
#define PLUS(a, b) ((a) + (b))
#define GROUP_SUMS(STATE, values) GROUP_SCAN(STATE, PLUS, values)
#endif

// Before a loop, it keeps vectors when a result is written over an input. They would share a user's private array.
#if defined(OWN_CODE) && !defined(OCL_NO_VECTORS)
#define OCL_VECTORISE _Pragma("clang loop vectorize(assume_safety)")
#else
#define OCL_VECTORISE
#endif
