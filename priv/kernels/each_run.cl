// Calls STEP at every point of planes x lines x width. Each work-item takes one contiguous run.

KERNEL ocl_each_run(long planes, long lines, long width, long run OPERANDS) {
  const long first = get_global_id(0) * run, end = min(first + run, planes * lines * width);
  long plane = first / width / lines, line = first / width % lines;
  for (long start = first - first % width; start < end; start += width) {
    const long stop = min(width, end - start);
    OCL_VECTORISE
    for (long column = max(first - start, 0L); column < stop; column++) STEP(plane, line, column);
    if (++line == lines) line = 0, plane++;
  }
}
