// Finds the places of the `count` least keys in one part of a row, least first and earlier first among equals.
// The last part also takes what is left over, so that none has fewer than `count`.

#define MOST 64

OCL_INLINE void F(least)(long plane, long row, long part, global uint *found, global const T *keys, long width,
                         long parts, long run, long count) {
  T least[MOST], worst = 0;
  uint places[MOST];
  int kept = 0;
  for (long place = part * run; place < (part == parts - 1 ? width : part * run + run); place++) {
    const T key = keys[row * width + place];
    if (kept == count && key >= worst) continue;
    int at = kept < count ? kept++ : kept - 1;
    for (; at > 0 && least[at - 1] > key; at--) least[at] = least[at - 1], places[at] = places[at - 1];
    least[at] = key;
    places[at] = place;
    worst = least[kept - 1];
  }
  for (int at = 0; at < count; at++) found[(row * parts + part) * count + at] = places[at];
}
