// Calls STEP at every point of planes x lines x width. Neighbouring work-items take neighbouring points.

#if defined(GRID_EXACT)
// With no branch around it, the body may use barriers.
#define ALONG(name, axis, size) const long name = get_global_id(axis);
#elif defined(GRID_LARGER)
#define ALONG(name, axis, size) const long name = get_global_id(axis); if (name >= size) return;
#else
#define ALONG(name, axis, size) for (long name = get_global_id(axis); name < size; name += get_global_size(axis))
#endif

#ifdef OCL_CPU
// Work-items become vectors without it, and with it Intel's runtime takes twice as long to write the result.
#define restrict
#endif

kernel void ocl_each_item(long planes, long lines, long width OPERANDS) {
  ALONG(plane, 2, planes) {
    ALONG(line, 1, lines) {
#ifdef POINTS
      // A GPU needs several loads of each work-item in flight to use all of its bandwidth.
      const long gap = get_local_size(0), first = get_group_id(0) * gap * POINTS + get_local_id(0);
      if (first + (POINTS - 1) * gap < width) {
        EACH(point, POINTS) STEP(plane, line, first + point * gap);
      } else {
        ROLLED for (long column = first; column < width; column += gap) STEP(plane, line, column);
      }
#else
      ALONG(column, 0, width) {
        STEP(plane, line, column);
      }
#endif
    }
  }
}
