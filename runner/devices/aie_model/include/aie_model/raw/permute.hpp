// The shuffle and shift units, which work on a pair of 512-bit registers.
#pragma once

#include "fill.hpp"

// T<bits>_<rows>x<columns> transposes a row-major matrix. X(bits, rows, columns, first number) lists those that
// span both registers, of which `_lo` gives the first half and `_hi` the second.
#define AIEM_EACH_PAIR_SHUFFLE(X)                                                                        \
  X(8, 64, 2, 0) X(16, 32, 2, 2) X(32, 16, 2, 4) X(64, 8, 2, 6) X(128, 4, 2, 8) X(256, 2, 2, 10)         \
  X(128, 2, 4, 12) X(64, 2, 8, 14) X(32, 2, 16, 16) X(16, 2, 32, 18) X(8, 2, 64, 20) X(512, 1, 2, 22)    \
  X(16, 16, 4, 24) X(16, 4, 16, 26) X(32, 8, 4, 30) X(32, 4, 8, 32) AIEM_ON_AIE2P(X(16, 8, 8, 52))
// These fit in the first register, and repeat along it.
#define AIEM_EACH_SINGLE_SHUFFLE(X)                                                                      \
  X(16, 8, 4, 28) X(16, 4, 8, 29) X(32, 4, 4, 34) X(8, 8, 8, 35) X(8, 16, 4, 36) X(8, 4, 16, 37)         \
  X(16, 4, 4, 39) X(16, 4, 2, 40) X(16, 2, 4, 41) X(16, 8, 2, 42) X(16, 2, 8, 43) X(16, 16, 2, 44)       \
  X(16, 2, 16, 45) X(8, 8, 4, 46) X(8, 4, 8, 47)                                                         \
  AIEM_ON_AIE2P(X(32, 8, 2, 48) X(32, 2, 8, 49) X(64, 4, 2, 50) X(64, 2, 4, 51))
// These reverse each row.
#define AIEM_EACH_FLIP(X) X(16, 1, 2, 38) AIEM_ON_AIE2P(X(32, 1, 16, 54) X(8, 1, 4, 55))

enum : unsigned {
#define AIEM_PAIR(bits, rows, columns, number) \
  T##bits##_##rows##x##columns = number, T##bits##_##rows##x##columns##_lo = number, T##bits##_##rows##x##columns##_hi,
#define AIEM_SINGLE(bits, rows, columns, number) T##bits##_##rows##x##columns = number,
#define AIEM_FLIP(bits, rows, columns, number) T##bits##_##rows##x##columns##_flip = number,
  AIEM_EACH_PAIR_SHUFFLE(AIEM_PAIR) AIEM_EACH_SINGLE_SHUFFLE(AIEM_SINGLE) AIEM_EACH_FLIP(AIEM_FLIP)
#undef AIEM_FLIP
#undef AIEM_SINGLE
#undef AIEM_PAIR
// The older names of interleaving and its inverse.
#define AIEM_OLDER(sizes, zip, unzip) \
  INTLV_lo_##sizes = zip, INTLV_hi_##sizes, DINTLV_lo_##sizes = unzip, DINTLV_hi_##sizes,
  AIEM_OLDER(8o16, T8_2x64, T8_64x2) AIEM_OLDER(16o32, T16_2x32, T16_32x2) AIEM_OLDER(32o64, T32_2x16, T32_16x2)
  AIEM_OLDER(64o128, T64_2x8, T64_8x2) AIEM_OLDER(128o256, T128_2x4, T128_4x2)
  AIEM_OLDER(256o512, T256_2x2, T256_2x2) AIEM_OLDER(512o1024, T512_1x2, T512_1x2)
#undef AIEM_OLDER
};

namespace aie::model::raw {

struct shuffle_pattern {
  unsigned bytes, rows, columns;
  unsigned first = 0;  // the first byte of the result that is kept
  bool flip = false;
};

// `bytes` is 0 for a mode that the chip lacks.
constexpr shuffle_pattern pattern_of(unsigned mode) {
  switch (mode) {
#define AIEM_SINGLE(bits, rows, columns, number) \
  case number:                                   \
    return {bits / 8, rows, columns};
#define AIEM_PAIR(bits, rows, columns, number) \
  AIEM_SINGLE(bits, rows, columns, number)     \
  case number + 1:                             \
    return {bits / 8, rows, columns, 64};
#define AIEM_FLIP(bits, rows, columns, number) \
  case number:                                 \
    return {bits / 8, rows, columns, 0, true};
    AIEM_EACH_PAIR_SHUFFLE(AIEM_PAIR)
    AIEM_EACH_SINGLE_SHUFFLE(AIEM_SINGLE)
    AIEM_EACH_FLIP(AIEM_FLIP)
#undef AIEM_FLIP
#undef AIEM_PAIR
#undef AIEM_SINGLE
    default:
      return {};
  }
}

AIEM_LOOP void transpose_bytes(unsigned char *out, const unsigned char *pair, shuffle_pattern p) {
  unsigned size = p.rows * p.columns;
  for (unsigned at = 0; at < 64; at += p.bytes) {
    unsigned index = (p.first + at) / p.bytes, within = index % size;
    unsigned source = p.flip ? size - 1 - within : within % p.rows * p.columns + within / p.rows;
    __builtin_memcpy(out + at, pair + (index - within + source) * p.bytes, p.bytes);
  }
}

template <Register V>
AIEM_INLINE V shuffle(const V &a, const V &b, unsigned mode) {
  shuffle_pattern pattern = pattern_of(mode);
  if (RUNNER_UNLIKELY(pattern.bytes == 0)) {
    runner_fault(RUNNER_OUT_OF_BOUNDS, "shuffle: this chip has no mode %d", int(mode));
    return V();
  }
  const V pair[] = {a, b};
  unsigned char out[64] AIEM_UNSET;
  transpose_bytes(out, (const unsigned char *)pair, pattern);
  return from_bytes<V>(out);
}
template <Register V>
AIEM_INLINE V shuffle(const V &a, unsigned mode) {
  return raw::shuffle(a, V(), mode);
}

// The 64 bytes of `a` followed by `b`, from byte `count`.
template <Register V>
AIEM_INLINE V shift_bytes(const V &a, const V &b, unsigned count) {
  if (RUNNER_UNLIKELY(count > 64)) {
    runner_fault(RUNNER_SHIFT_RANGE, "a shift by %d bytes is outside 0..64", int(count));
    count %= 64;
  }
  const V pair[] = {a, b};
  return from_bytes<V>((const char *)pair + count);
}

template <Register V>
  requires(!is_packed<V>)
AIEM_INLINE V shift(const V &a, const V &b, unsigned lanes) {
  return raw::shift_bytes(a, b, lanes * (64 / V::size()));
}
template <Register V>
AIEM_INLINE V shiftl_elem(const V &v, element_t<V> last) {
  return raw::shift(v, splat<V>(last), 1);
}
template <Register V>
AIEM_INLINE V shiftr_elem(const V &v, element_t<V> first) {
  return raw::shift(splat<V>(first), v, V::size() - 1);
}

}  // namespace aie::model::raw

AIEM_INTRINSIC(shuffle)
AIEM_INTRINSIC(shift_bytes)
AIEM_INTRINSIC(shift)
AIEM_INTRINSIC(shiftl_elem)
AIEM_INTRINSIC(shiftr_elem)
