// Transposes matrices of rows x columns, one square of SIDE x SIDE for each group.

KERNEL ocl_transpose(global T *restrict result, global const T *restrict source, long rows, long columns) {
  const uint group = get_group_id(0), squares = (columns + SIDE - 1) / SIDE, bands = (rows + SIDE - 1) / SIDE;
  const long top = (long) (group / squares % bands) * SIDE, left = (long) (group % squares) * SIDE;
  const int height = min(rows - top, (long) SIDE), width = min(columns - left, (long) SIDE);
  source += (group / squares / bands * rows + top) * columns + left;
  result += (group / squares / bands * columns + left) * rows + top;

#ifdef IN_VECTORS
  const int tall = height / 16 * 16, broad = width / 16 * 16;
  SCALAR for (long column = 0; column < broad; column += 16) {
    SCALAR for (long row = 0; row < tall; row += 16) {
      WIDE(T, 16) square[16];
      EACH(line, 16) square[line] = vload16(0, source + (row + line) * columns + column);
      TRANSPOSE(WIDE(T, 16), square)
      EACH(line, 16) vstore16(square[line], 0, result + (column + line) * rows + row);
    }
  }
  SCALAR for (long column = 0; column < width; column++) {
    SCALAR for (long row = column < broad ? tall : 0; row < height; row++) {
      result[column * rows + row] = source[row * columns + column];
    }
  }
#else
  // The spare column keeps a column's elements in different banks.
  local T square[SIDE][SIDE + 1];
  const int across = min(GROUP, SIDE), down = GROUP / across;
  const int x = get_local_id(0) % across, y = get_local_id(0) / across;
  for (int row = y; row < height; row += down) {
    for (int column = x; column < width; column += across) square[row][column] = source[row * columns + column];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int column = y; column < width; column += down) {
    for (int row = x; row < height; row += across) result[column * rows + row] = square[row][column];
  }
#endif
}
