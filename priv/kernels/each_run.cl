// Calls STEP at every point of planes x lines x width. Each work-item takes one contiguous run.

KERNEL ocl_each_run(long planes, long lines, long width, long run OPERANDS) {
  const long first = get_global_id(0) * run, end = min(first + run, planes * lines * width);
  for (long row = first / width; row * width < end; row++) {
    const long plane = row / lines, line = row % lines;
    const long start = row * width, stop = min(width, end - start);
    OCL_VECTORISE
    for (long column = max(first - start, 0L); column < stop; column++) STEP(plane, line, column);
  }
}
