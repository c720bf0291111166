// Tensor instructions of a group of 32 lanes, lowered to portable C.
// Every lane supplies its operands. Only those whose bit is set in `lanes` receive a result.
#include "half.h"

enum { LANES = 32 };

static int is_on(uint32_t lanes, int lane) { return lanes >> lane & 1; }

// d = a * b + c on a pair of halves in each lane. ReLU passes a NaN on, and turns -0 into +0.
void fma_f16x2(const uint16_t a[][2], const uint16_t b[][2], const uint16_t c[][2], uint16_t d[][2],
               int32_t relu, uint32_t lanes) {
  for (int lane = 0; lane < LANES; lane++) {
    if (!is_on(lanes, lane)) continue;
    for (int i = 0; i < 2; i++) {
      uint16_t result = half_fma(a[lane][i], b[lane][i], c[lane][i]);
      d[lane][i] = relu && (result & HALF_SIGN) ? 0 : result;
    }
  }
}

// In both products, lanes 4r to 4r + 3 hold row r of A, column r of B and row r of the 8 x 8 matrix D.

// D += A B over a depth of 16, unsigned by signed bytes. The sums wrap.
void mma_u8s8(const uint8_t a[][4], const int8_t b[][4], int32_t d[][2], uint32_t lanes) {
  for (int lane = 0; lane < LANES; lane++) {
    if (!is_on(lanes, lane)) continue;
    for (int i = 0; i < 2; i++) {
      int row = lane / 4, column = 2 * (lane % 4) + i;
      uint32_t sum = d[lane][i];
      for (int k = 0; k < 16; k++) sum += a[4 * row + k / 4][k % 4] * b[4 * column + k / 4][k % 4];
      d[lane][i] = sum;
    }
  }
}

// D += A B over a depth of 4, halves into singles. The exact products are summed in pairs, and D comes last.
void mma_f16(const uint16_t a[], const uint16_t b[], float d[][2], uint32_t lanes) {
  for (int lane = 0; lane < LANES; lane++) {
    if (!is_on(lanes, lane)) continue;
    for (int i = 0; i < 2; i++) {
      int row = lane / 4, column = 2 * (lane % 4) + i;
      float p[4];
      for (int k = 0; k < 4; k++) p[k] = half_to_float(a[4 * row + k]) * half_to_float(b[4 * column + k]);
      d[lane][i] += (p[0] + p[1]) + (p[2] + p[3]);
    }
  }
}

// Loads an 8 x 8 matrix, or its transpose, laid out as D is above. Lane r < 8 supplies where row r starts.
void load_8x8(const uint16_t memory[], const int32_t starts[], uint16_t d[][2], int32_t transposed,
              uint32_t lanes) {
  for (int lane = 0; lane < LANES; lane++) {
    if (!is_on(lanes, lane)) continue;
    for (int i = 0; i < 2; i++) {
      int row = lane / 4, column = 2 * (lane % 4) + i;
      d[lane][i] = transposed ? memory[starts[column] + row] : memory[starts[row] + column];
    }
  }
}
