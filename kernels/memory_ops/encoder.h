// The host's side of the contract. A host cannot include a device's headers, so it restates them.
#ifndef ENCODER_H
#define ENCODER_H
#include <stddef.h>
#include <stdint.h>

enum { HOST_TILE_SIDE = 1 << 5, HOST_TILE_BYTES = HOST_TILE_SIDE * HOST_TILE_SIDE * 2 };
enum opcode { GATHER_KEEP = 1, GATHER_ZERO = 2, APPEND = 3 };
enum status { ACCEPTED, BAD_WIDTH, BAD_COUNT, BAD_POSITION, BAD_ID, BAD_SOURCE_ROW, BAD_MODE };

struct descriptor {
  uint32_t op, tile, first_row, rows, source, source_row;
};

// The kernel. Here it is called directly, where a real host would queue the descriptor.
void run_descriptor(const uint32_t *words, const uint16_t *source, int width, const int32_t *ids,
                    uint16_t *staging, uint16_t *tiles);

#endif
