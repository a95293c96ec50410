// Runs the REDUCTIONS of a row in turn, and then calls STORE for each of its `width` results. A row may be cut into
// `parts` of `run` elements, which then count as rows to STORE. A task is one of those.

#ifdef RUNS

#define REDUCE(number, T) totals.of##number = ocl_reduce##number(totals, row, part * run, run ARGUMENTS);
// Puts the elements of the next reduction where the row's results will be.
#define KEEP_ROW OCL_VECTORISE for (long column = 0; column < width; column++) KEEP(task, column);

KERNEL ocl_rows(long rows, long parts, long run, long width, long batch OPERANDS) {
  const long first_task = get_global_id(0) * batch, end_task = min(first_task + batch, rows * parts);
  long row = first_task / parts, part = first_task % parts;
  for (long task = first_task; task < end_task; task++) {
    ocl_totals totals = {0};
    REDUCTIONS
    OCL_VECTORISE
    for (long column = 0; column < width; column++) STORE(task, column);
    if (++part == parts) part = 0, row++;
  }
}

#else

#define REDUCE(number, T)        \
  local T shared##number[GROUP]; \
  totals.of##number = ocl_reduce##number(shared##number, totals, task / parts, task % parts * run, run ARGUMENTS);

KERNEL ocl_rows(long rows, long parts, long run, long width, long batch OPERANDS) {
  const long task = get_group_id(0);
  ocl_totals totals = {0};
  REDUCTIONS
  for (long column = get_local_id(0); column < width; column += GROUP) STORE(task, column);
}

#endif
