// Splits a request into one descriptor for each tile that it touches, or refuses it and touches none.
// The destination has `rows` positions of `width` values, as tiles in row-major order.
#include "encoder.h"

#include <string.h>

struct request {
  enum opcode op;
  int32_t width, position, count, source_row;
};

static enum status check_destination(struct request request, int32_t rows) {
  if (request.width < 1 || request.width % HOST_TILE_SIDE) return BAD_WIDTH;
  if (request.count < 1) return BAD_COUNT;
  if (request.position < 0 || request.position > rows - request.count) return BAD_POSITION;
  return ACCEPTED;
}

static void submit(struct request request, const uint16_t *source, const int32_t *ids, uint16_t *staging,
                   uint16_t *tiles) {
  int across = request.width / HOST_TILE_SIDE;
  for (int done = 0, rows; done < request.count; done += rows) {
    int position = request.position + done;
    int first_row = position % HOST_TILE_SIDE;
    rows = request.count - done;
    if (rows > HOST_TILE_SIDE - first_row) rows = HOST_TILE_SIDE - first_row;
    for (int column = 0; column < across; column++) {
      struct descriptor descriptor = {
          .op = request.op,
          .tile = position / HOST_TILE_SIDE * across + column,
          .first_row = first_row,
          .rows = rows,
          .source = request.op == APPEND ? column : column * HOST_TILE_SIDE,
          .source_row = request.source_row + done,
      };
      uint32_t words[sizeof descriptor / sizeof(uint32_t)];
      memcpy(words, &descriptor, sizeof words);
      run_descriptor(words, source, request.width, ids, staging, tiles);
    }
  }
}

// Puts row ids[i] of the table at position + i. With `zero_fill`, the rest of each touched tile is zeroed.
int32_t embedding_gather(const uint16_t *table, const int32_t *ids, uint16_t *staging, uint16_t *tiles,
                         int32_t vocabulary, int32_t rows, int32_t width, int32_t position, int32_t count,
                         int32_t zero_fill) {
  struct request request = {zero_fill ? GATHER_ZERO : GATHER_KEEP, width, position, count, 0};
  enum status status = check_destination(request, rows);
  if (status != ACCEPTED) return status;
  if (zero_fill != 0 && zero_fill != 1) return BAD_MODE;
  for (int i = 0; i < count; i++)
    if (ids[i] < 0 || ids[i] >= vocabulary) return BAD_ID;
  submit(request, table, ids, staging, tiles);
  return ACCEPTED;
}

// Puts row source_row + i of `fresh`, which is one row of tiles, at position + i of the cache.
int32_t cache_append(const uint16_t *fresh, uint16_t *staging, uint16_t *tiles, int32_t rows, int32_t width,
                     int32_t position, int32_t count, int32_t source_row) {
  struct request request = {APPEND, width, position, count, source_row};
  enum status status = check_destination(request, rows);
  if (status != ACCEPTED) return status;
  if (source_row < 0 || source_row > HOST_TILE_SIDE - count) return BAD_SOURCE_ROW;
  submit(request, fresh, NULL, staging, tiles);
  return ACCEPTED;
}
