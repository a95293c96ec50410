// Forward substitution: one column of the x for which a x = b, where a is the lower triangle of `size` x `size`.

#ifdef KIND_C
#define TIMES F(multiply)
#define OVER F(divide)
#else
#define TIMES(a, b) ((a) * (b))
#define OVER(a, b) ((a) / (b))
#endif

OCL_INLINE void F(substitute)(long plane, long batch, long column, global T *x, global const T *a, global const T *b,
                              long size, long columns) {
  const long first = batch * size * columns + column;
  for (long row = 0; row < size; row++) {
    global const T *line = a + (batch * size + row) * size;
    T rest = b[first + row * columns];
    for (long step = 0; step < row; step++) rest -= TIMES(line[step], x[first + step * columns]);
    x[first + row * columns] = OVER(rest, line[row]);
  }
}
