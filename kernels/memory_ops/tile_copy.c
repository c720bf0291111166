// Copies rows into tiles. Each tile is put together in a staging buffer, then sent out in runs.
#include "tile_copy.h"

#include <string.h>

#define HALF_ROW_BYTES (FACE_SIDE * sizeof(uint16_t))

static void zero_rows(uint16_t *tile, int first, int count) {
  struct run runs[MAX_RUNS];
  int made = row_runs(first, count, runs);
  for (int i = 0; i < made; i++) memset(tile + runs[i].start, 0, runs[i].length * sizeof *tile);
}

static void send_rows(uint16_t *tile, const uint16_t *staging, int first, int count) {
  struct run runs[MAX_RUNS];
  int made = row_runs(first, count, runs);
  for (int i = 0; i < made; i++)
    memcpy(tile + runs[i].start, staging + runs[i].start, runs[i].length * sizeof *tile);
}

// The table is row-major. WORD_SOURCE is a column of it, and WORD_SOURCE_ROW an index into the ids.
static void stage_gather(const uint32_t *words, const uint16_t *table, int width, const int32_t *ids,
                         uint16_t *staging) {
  for (uint32_t i = 0; i < words[WORD_ROWS]; i++) {
    const uint16_t *row = table + ids[words[WORD_SOURCE_ROW] + i] * width + words[WORD_SOURCE];
    for (int half = 0; half < 2; half++)
      memcpy(staging + half_row_offset(words[WORD_FIRST_ROW] + i, half), row + half * FACE_SIDE, HALF_ROW_BYTES);
  }
}

// The source is tiled. WORD_SOURCE is one of its tiles, and WORD_SOURCE_ROW a row of that.
static void stage_append(const uint32_t *words, const uint16_t *source, uint16_t *staging) {
  const uint16_t *tile = source + words[WORD_SOURCE] * TILE_VALUES;
  for (uint32_t i = 0; i < words[WORD_ROWS]; i++)
    for (int half = 0; half < 2; half++)
      memcpy(staging + half_row_offset(words[WORD_FIRST_ROW] + i, half),
             tile + half_row_offset(words[WORD_SOURCE_ROW] + i, half), HALF_ROW_BYTES);
}

void run_descriptor(const uint32_t *words, const uint16_t *source, int width, const int32_t *ids,
                    uint16_t *staging, uint16_t *tiles) {
  int first = words[WORD_FIRST_ROW], count = words[WORD_ROWS];
  uint16_t *tile = tiles + words[WORD_TILE] * TILE_VALUES;
  if (words[WORD_OP] == OP_APPEND)
    stage_append(words, source, staging);
  else
    stage_gather(words, source, width, ids, staging);
  if (words[WORD_OP] == OP_GATHER_ZERO) {
    zero_rows(staging, 0, first);
    zero_rows(staging, first + count, TILE_SIDE - first - count);
    send_rows(tile, staging, 0, TILE_SIDE);
  } else {
    send_rows(tile, staging, first, count);
  }
}

// Exported so that the runs themselves can be checked.
int32_t list_runs(int32_t first, int32_t count, struct run *runs) { return row_runs(first, count, runs); }
