// Products of LEFT (rows x depth) and RIGHT (depth x columns), through tiles in local memory. A group is ACROSS
// work-items wide, and each keeps TALL x BROAD results in registers. The depth is cut into parts of `reach`, whose
// products STORE gets as further batches. Whatever the tiles are, each part is summed in the order of its steps.

#define ACROSS (GROUP < MOST_ACROSS ? GROUP : MOST_ACROSS)
#define DOWN (GROUP / ACROSS)
#define HEIGHT (DOWN * TALL)
#define WIDTH (ACROSS * BROAD)
// What is loaded is at least a quad, however small the group is.
#define LEFT_SIZE (HEIGHT < 4 ? 4 : HEIGHT)
#define RIGHT_SIZE (WIDTH < 4 ? 4 : WIDTH)

// A work-item's rows, or its columns, come in runs of up to four, each of which is one load from local memory.
#define RUN(count) ((count) < 4 ? (count) : 4)
#define OWN(i, item, items, count) (((i) / RUN(count) * (items) + (item)) * RUN(count) + (i) % RUN(count))

#ifdef COMPLEX
#define ADD_PRODUCT(sum, a, b) sum += (a).x * (b), sum += (a).y * (T)(-(b).y, (b).x)
#else
// In one expression, so that it can be a fused multiply-add.
#define ADD_PRODUCT(sum, a, b) sum += (a) * (b)
#endif

// A tile of either input is STEPS x `size`, and is loaded in quads: four neighbours in memory. An input IS_DEEP if
// those lie along the depth.
#define QUADS(size) ((STEPS * (size) / 4 + GROUP - 1) / GROUP)
#define PLACE_QUAD(size, IS_DEEP)                                                                 \
  const int at = 4 * (quad * GROUP + item);                                                       \
  const int step = IS_DEEP ? at % STEPS : at / (size), line = IS_DEEP ? at / STEPS : at % (size); \
  if (STEPS * (size) % (4 * GROUP) && at >= STEPS * (size)) continue;

// Beyond the depth it gives zeros, and beyond the last of the `lines` anything.
#define FETCH(quads, size, IS_DEEP, ELEMENT, VECTOR, first, lines)                                \
  EACH(quad, QUADS(size)) {                                                                       \
    PLACE_QUAD(size, IS_DEEP)                                                                     \
    const long own_step = start + step, own_line = first + line;                                  \
    const bool is_inside = own_step + 3 * IS_DEEP < far && own_line + 3 * !IS_DEEP < lines;       \
    VECTOR(quads[quad]) EACH(lane, 4) {                                                           \
      const long of_lane = own_step + lane * IS_DEEP;                                             \
      const T value = ELEMENT(min(own_line + lane * !IS_DEEP, lines - 1), min(of_lane, far - 1)); \
      quads[quad][lane] = of_lane < far ? value : 0;                                              \
    }                                                                                             \
  }
#define KEEP(tile, quads, size, IS_DEEP)                                                   \
  EACH(quad, QUADS(size)) {                                                                \
    PLACE_QUAD(size, IS_DEEP)                                                              \
    EACH(lane, 4) tile[step + lane * IS_DEEP][line + lane * !IS_DEEP] = quads[quad][lane]; \
  }

// An input that is a buffer has a hook for its INDEX there, and an aligned quad is then one load.
#define AS_VECTOR(quad, buffer, INDEX)                                    \
  if (is_inside && (INDEX & 3) == 0) {                                    \
    const WIDE(T, 4) all = *(global const WIDE(T, 4) *) (buffer + INDEX); \
    quad[0] = all.x, quad[1] = all.y, quad[2] = all.z, quad[3] = all.w;   \
  } else
#ifdef LEFT_BUFFER
#define LEFT_VECTOR(quad) AS_VECTOR(quad, LEFT_BUFFER, LEFT_INDEX(batch, own_line, own_step))
#else
#define LEFT_VECTOR(quad)
#endif
#ifdef RIGHT_BUFFER
#define RIGHT_VECTOR(quad) AS_VECTOR(quad, RIGHT_BUFFER, RIGHT_INDEX(batch, own_step, own_line))
#else
#define RIGHT_VECTOR(quad)
#endif
#define LEFT_ELEMENT(line, step) LEFT(batch, line, step)
#define RIGHT_ELEMENT(line, step) RIGHT(batch, step, line)

KERNEL ocl_matmul_tiles(long rows, long depth, long columns, long reach, long batches OPERANDS) {
  // The spare quad keeps the steps of a row in different banks.
  local T of_left[2][STEPS][LEFT_SIZE + 4] __attribute__((aligned(16)));
  local T of_right[2][STEPS][RIGHT_SIZE + 4] __attribute__((aligned(16)));
  const int item = get_local_id(0), x = item % ACROSS, y = item / ACROSS;
  const uint group = get_group_id(0), tiles = (columns + WIDTH - 1) / WIDTH, bands = (rows + HEIGHT - 1) / HEIGHT;
  const uint result = group / tiles / bands, batch = result % (uint) batches;
  const long top = (long) (group / tiles % bands) * HEIGHT, left = (long) (group % tiles) * WIDTH;
  const long near = result / (uint) batches * reach, far = min(near + reach, depth);

  T sums[TALL][BROAD];
  EACH(i, TALL) EACH(j, BROAD) sums[i][j] = 0;
  // While one pair of tiles is multiplied, the next is on its way to the other half of local memory.
  int turn = 0;
  ROLLED for (long start = near; start < far + STEPS; start += STEPS, turn ^= 1) {
    T left_quads[QUADS(LEFT_SIZE)][4], right_quads[QUADS(RIGHT_SIZE)][4];
    if (start < far) {
      FETCH(left_quads, LEFT_SIZE, LEFT_IS_DEEP, LEFT_ELEMENT, LEFT_VECTOR, top, rows)
      FETCH(right_quads, RIGHT_SIZE, RIGHT_IS_DEEP, RIGHT_ELEMENT, RIGHT_VECTOR, left, columns)
    }
    if (start > near) {
      EACH(step, STEPS) {
        T a[TALL], b[BROAD];
        EACH(i, TALL) a[i] = of_left[turn ^ 1][step][OWN(i, y, DOWN, TALL)];
        EACH(j, BROAD) b[j] = of_right[turn ^ 1][step][OWN(j, x, ACROSS, BROAD)];
        EACH(i, TALL) EACH(j, BROAD) ADD_PRODUCT(sums[i][j], a[i], b[j]);
      }
    }
    if (start < far) {
      KEEP(of_left[turn], left_quads, LEFT_SIZE, LEFT_IS_DEEP)
      KEEP(of_right[turn], right_quads, RIGHT_SIZE, RIGHT_IS_DEEP)
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  // Each row in turn moves up to be stored, since STORE may be too large to repeat for all of them.
  ROLLED for (int i = 0; i < TALL; i++) {
    const long row = top + OWN(i, y, DOWN, TALL);
    EACH(j, BROAD) {
      const long column = left + OWN(j, x, ACROSS, BROAD);
      if (row < rows && column < columns) STORE(result, row, column, sums[0][j]);
      EACH(below, TALL - 1) sums[below][j] = sums[below + 1][j];
    }
  }
}
