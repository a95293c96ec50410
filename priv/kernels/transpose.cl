// Transposes a matrix of rows x columns, one square of SIDE x SIDE for each group.

KERNEL ocl_transpose(global T *restrict result, global const T *restrict source, long rows, long columns) {
  const long squares = (columns + SIDE - 1) / SIDE;
  const long top = get_group_id(0) / squares * SIDE, left = get_group_id(0) % squares * SIDE;
  const int height = min(rows - top, (long) SIDE), width = min(columns - left, (long) SIDE);
  // The spare column keeps a column's elements in different banks.
  local T square[SIDE][SIDE + 1];
  const int across = min(GROUP, SIDE), down = GROUP / across;
  const int x = get_local_id(0) % across, y = get_local_id(0) / across;
  for (int row = y; row < height; row += down) {
    for (int column = x; column < width; column += across) {
      square[row][column] = source[(top + row) * columns + left + column];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int column = y; column < width; column += down) {
    for (int row = x; row < height; row += across) result[(left + column) * rows + top + row] = square[row][column];
  }
}
