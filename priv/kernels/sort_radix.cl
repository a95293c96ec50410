// One pass of a stable sort of rows, by the digit of 8 bits at `shift`. It takes three launches, of one kernel so that
// only one is compiled. A row is cut into `parts` of `run` keys, each for one group. `counts` is rows x (parts + 1) x
// digits, where the last part is for each digit as a whole.
//
// - COUNT counts each part's digits. In the first pass, which gives it `moved`, it fills that from KEY_AT.
// - OFFSETS has a group for each row, and replaces each count with the sum of those of the earlier parts.
// - MOVE puts `keys` into `moved`. With ORDER, `order` goes with them, or without one their columns. The last pass has
//   no `moved`, and calls STORE with each key, or with ORDER its column.

#define COUNT 0
#define OFFSETS 1
#define DIGITS 256
#define DIGIT(key) ((uint) ((key) >> shift) & (DIGITS - 1))
#define COUNTS(part) (counts + (row * (parts + 1) + (part)) * DIGITS)

#ifdef ORDER
#define PUT(to, key, column)                            \
  if (moved) moved[to] = key, moved_order[to] = column; \
  else STORE(row, (to) - base, column)
#else
#define PUT(to, key, column)  \
  if (moved) moved[to] = key; \
  else STORE(row, (to) - base, key)
#endif

KERNEL ocl_sort_radix(int phase, global uint *restrict counts, global KEY *restrict moved,
                      global const KEY *restrict keys, global uint *restrict moved_order,
                      global const uint *restrict order, long length, long parts, long run, int shift OPERANDS) {
  const long row = phase == OFFSETS ? get_group_id(0) : get_group_id(0) / parts, part = get_group_id(0) % parts;
  const long base = row * length, first = part * run, end = min(first + run, length);

#ifdef RUNS
  // Some processors keep a load waiting until they know where each earlier store goes. So keys are loaded in batches,
  // and all of a batch's counters are updated before anything is stored where they point.
#define BATCH 8
#define IN_BATCHES(source, SOME)                                        \
  SCALAR for (long column = first; column < end;) {                     \
    if (column + BATCH <= end) SOME(source, BATCH) else SOME(source, 1) \
  }
#define LOAD_SOME(source, count) \
  KEY own[BATCH];                \
  EACH(each, count) own[each] = (source)[base + column + each];

  if (phase == COUNT) {
    if (moved) {
      ROLLED for (long column = first; column < end; column++) moved[base + column] = KEY_AT(row, column);
    }
    // Four tables, so that a repeated digit does not wait for its own last count.
    uint found[4][DIGITS];
    ROLLED for (int digit = 0; digit < DIGITS; digit++) EACH(table, 4) found[table][digit] = 0;
#define COUNT_SOME(source, count) {                      \
  LOAD_SOME(source, count)                               \
  EACH(each, count) found[each % 4][DIGIT(own[each])]++; \
  column += count;                                       \
}
    IN_BATCHES(moved ? moved : keys, COUNT_SOME)
    ROLLED for (int digit = 0; digit < DIGITS; digit++) {
      COUNTS(part)[digit] = found[0][digit] + found[1][digit] + found[2][digit] + found[3][digit];
    }
  } else if (phase == OFFSETS) {
    // The last part has each digit's total.
    uint totals[DIGITS];
    ROLLED for (int digit = 0; digit < DIGITS; digit++) totals[digit] = 0;
    SCALAR for (long own = 0; own <= parts; own++) {
      ROLLED for (int digit = 0; digit < DIGITS; digit++) {
        const uint found = own < parts ? COUNTS(own)[digit] : 0;
        COUNTS(own)[digit] = totals[digit];
        totals[digit] += found;
      }
    }
  } else {
    // The part is sorted in the cache first, so that memory is written in runs. A spare cache line after each digit
    // keeps those of a regular input from competing for the same few places there.
#define GAP 16
#define FOUND(digit) (COUNTS(part + 1)[digit] - COUNTS(part)[digit])
    KEY tile[TILE + DIGITS * GAP];
    uint tile_order[TILE + DIGITS * GAP], next[DIGITS];
    SCALAR for (uint digit = 0, at = 0; digit < DIGITS; at += FOUND(digit) + GAP, digit++) next[digit] = at;
#ifdef ORDER
#define MOVE_ORDER(count)                                                   \
  uint columns[BATCH];                                                      \
  if (order) EACH(each, count) columns[each] = order[base + column + each]; \
  else EACH(each, count) columns[each] = column + each;                     \
  EACH(each, count) tile_order[places[each]] = columns[each];
#else
#define MOVE_ORDER(count)
#endif
#define MOVE_SOME(source, count) {                           \
  LOAD_SOME(source, count)                                   \
  uint places[BATCH];                                        \
  EACH(each, count) places[each] = next[DIGIT(own[each])]++; \
  MOVE_ORDER(count)                                          \
  EACH(each, count) tile[places[each]] = own[each];          \
  column += count;                                           \
}
    IN_BATCHES(keys, MOVE_SOME)
    long start = base;
    SCALAR for (int digit = 0; digit < DIGITS; start += COUNTS(parts)[digit], digit++) {
      const long count = FOUND(digit), from = next[digit] - count, to = start + COUNTS(part)[digit];
      ROLLED for (long at = 0; at < count; at++) PUT(to + at, tile[from + at], tile_order[from + at]);
    }
  }

#else
  // A tile is sorted in local memory first, by each half of the digit, so that neighbouring work-items write
  // neighbouring keys. Each work-item ranks KEYS of them with its own 16 counters, two to a word.
#define TILE (GROUP * KEYS)
#define ORDER_AT(column) (order ? order[base + (column)] : (uint) (column))
#define RANK(half_digit) ranks[SKEWED((half_digit) % 8 * GROUP + item)]
  local uint next[DIGITS], sixteens[16], sums[GROUP], ranks[SKEWED(8 * GROUP)];
  local KEY tile[SKEWED(TILE)];
#ifdef ORDER
  local ushort sources[SKEWED(TILE)];
#endif
  const int item = get_local_id(0);

  for (int digit = item; digit < DIGITS; digit += GROUP) {
    uint total = phase > OFFSETS ? COUNTS(parts)[digit] + COUNTS(part)[digit] : 0;
    // Eight loads are in flight at a time.
    ROLLED for (long own = 0; phase == OFFSETS && own < parts; own += 8) {
      uint found[8];
      EACH(more, 8) found[more] = own + more < parts ? COUNTS(own + more)[digit] : 0;
      EACH(more, 8) {
        if (own + more < parts) COUNTS(own + more)[digit] = total;
        total += found[more];
      }
    }
    next[digit] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  if (phase == COUNT) {
    ROLLED for (long start = first + item; start < end; start += 4 * GROUP) {
      KEY own[4];
      EACH(each, 4) {
        const long column = min(start + each * GROUP, end - 1);
        own[each] = moved ? KEY_AT(row, column) : keys[base + column];
      }
      EACH(each, 4) {
        if (start + each * GROUP >= end) continue;
        if (moved) moved[base + start + each * GROUP] = own[each];
        atomic_inc(&next[DIGIT(own[each])]);
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  // The last part has the place at which each digit starts. Those are summed in sixteens.
  for (int sixteen = item; sixteen < 16 && phase == OFFSETS; sixteen += GROUP) {
    sixteens[sixteen] = 0;
    ROLLED for (int digit = 16 * sixteen; digit < 16 * sixteen + 16; digit++) sixteens[sixteen] += next[digit];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int digit = item; digit < DIGITS && phase <= OFFSETS; digit += GROUP) {
    uint total = phase == COUNT ? next[digit] : base;
    ROLLED for (int lesser = 0; phase == OFFSETS && lesser < 15; lesser++) {
      if (lesser < digit / 16) total += sixteens[lesser];
      if (lesser < digit % 16) total += next[digit / 16 * 16 + lesser];
    }
    COUNTS(phase == COUNT ? part : parts)[digit] = total;
  }

  for (long start = first; phase > OFFSETS && start < end; start += TILE) {
    const int count = min(end - start, (long) TILE);
    // The greatest key fills a tile up, and stays behind the others.
    EACH(each, KEYS) {
      const int at = each * GROUP + item;
      tile[SKEWED(at)] = at < count ? keys[base + start + at] : (KEY) ~0UL;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    ROLLED for (int bit = 0; bit < 8; bit += 4) {
      KEY own[KEYS];
      uint places[KEYS];
      EACH(word, 8) RANK(word) = 0;
      EACH(each, KEYS) {
        own[each] = tile[SKEWED(item * KEYS + each)];
        const uint half_digit = DIGIT(own[each]) >> bit & 15, before = RANK(half_digit);
        RANK(half_digit) = before + (1 << (half_digit / 8 * 16));
        places[each] = before >> (half_digit / 8 * 16) & 0xFFFF;
#ifdef ORDER
        places[each] |= (bit ? sources[SKEWED(item * KEYS + each)] : item * KEYS + each) << 16;
#endif
      }
      barrier(CLK_LOCAL_MEM_FENCE);

      uint words[8], total = 0;
      EACH(word, 8) words[word] = total, total += ranks[SKEWED(item * 8 + word)];
      sums[item] = total;
      GROUP_SUMS(uint, sums)
      // The upper counters follow all of the lower ones.
      const uint earlier = sums[item] - total + (sums[GROUP - 1] << 16);
      EACH(word, 8) ranks[SKEWED(item * 8 + word)] = earlier + words[word];
      barrier(CLK_LOCAL_MEM_FENCE);

      EACH(each, KEYS) {
        const uint half_digit = DIGIT(own[each]) >> bit & 15;
        const uint at = (places[each] + (RANK(half_digit) >> (half_digit / 8 * 16))) & 0xFFFF;
        tile[SKEWED(at)] = own[each];
#ifdef ORDER
        sources[SKEWED(at)] = places[each] >> 16;
#endif
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }

    // While the tile is written, `next` of each digit is less the place where that digit starts in it.
    KEY own[KEYS];
    uint before[KEYS];
    EACH(each, KEYS) {
      const int at = each * GROUP + item;
      own[each] = tile[SKEWED(at)];
      before[each] = DIGIT(tile[SKEWED(max(at - 1, 0))]);
      if (DIGIT(own[each]) != before[each]) next[DIGIT(own[each])] -= at;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(each, KEYS) {
      const int at = each * GROUP + item;
      const long to = next[DIGIT(own[each])] + (uint) at;
      if (at < count) {
        PUT(to, own[each], ORDER_AT(start + sources[SKEWED(at)]));
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(each, KEYS) {
      if (DIGIT(own[each]) != before[each]) next[before[each]] += each * GROUP + item;
    }
    if (item == GROUP - 1) next[DIGIT(own[KEYS - 1])] += TILE;
  }
#endif
}
