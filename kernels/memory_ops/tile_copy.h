// The kernel's side of the contract: the layout of a tile, and the descriptors that it takes.
#ifndef TILE_COPY_H
#define TILE_COPY_H
#include <assert.h>
#include <stdint.h>

// A tile is 32 x 32 values, stored as four 16 x 16 faces: top left, top right, bottom left, bottom right.
#define TILE_SIDE 32
#define FACE_SIDE 16
#define FACE_VALUES (FACE_SIDE * FACE_SIDE)
#define TILE_VALUES (TILE_SIDE * TILE_SIDE)
#define MAX_RUNS 4

// A descriptor is an array of words, and asks for some neighbouring rows of one tile.
enum { WORD_OP, WORD_TILE, WORD_FIRST_ROW, WORD_ROWS, WORD_SOURCE, WORD_SOURCE_ROW, DESCRIPTOR_WORDS };
enum { OP_GATHER_KEEP = 1, OP_GATHER_ZERO, OP_APPEND };

// Values that lie side by side in a tile's storage.
struct run {
  int32_t start, length;
};

// Where a row's left (0) or right (1) half starts.
static inline int half_row_offset(int row, int half) {
  int face = 2 * (row / FACE_SIDE) + half;
  return face * FACE_VALUES + row % FACE_SIDE * FACE_SIDE;
}

// Covers `count` rows from `first` with one run for each face that they touch. Returns how many.
static inline int row_runs(int first, int count, struct run runs[MAX_RUNS]) {
  int end = first + count, made = 0;
  assert(end <= TILE_SIDE);
  for (int top = 0; top < TILE_SIDE; top += FACE_SIDE) {
    int from = first > top ? first : top;
    int to = end < top + FACE_SIDE ? end : top + FACE_SIDE;
    if (to <= from) continue;
    for (int half = 0; half < 2; half++)
      runs[made++] = (struct run){half_row_offset(from, half), (to - from) * FACE_SIDE};
  }
  return made;
}

#endif
