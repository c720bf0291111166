// IEEE half precision in integer arithmetic, for targets that have no such type.
#ifndef HALF_H
#define HALF_H
#include <stdint.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00 };

static inline int half_is_nan(uint16_t h) { return (h & 0x7fff) > HALF_INFINITY; }
static inline int half_is_infinite(uint16_t h) { return (h & 0x7fff) == HALF_INFINITY; }
static inline int half_is_zero(uint16_t h) { return (h & 0x7fff) == 0; }

// A finite value's magnitude is half_digits(h) * 2^(half_scale(h) - 24).
static inline uint32_t half_digits(uint16_t h) { return (h & 0x3ff) | (h & HALF_INFINITY ? 0x400 : 0); }
static inline int half_scale(uint16_t h) { return h & HALF_INFINITY ? (h >> 10 & 31) - 1 : 0; }

static inline float half_to_float(uint16_t h) {
  float magnitude = half_is_nan(h)        ? __builtin_nanf("")
                    : half_is_infinite(h) ? __builtin_inff()
                                          : (float)((uint64_t)half_digits(h) << half_scale(h)) * 0x1p-24f;
  return h & HALF_SIGN ? -magnitude : magnitude;
}

// The half nearest to magnitude * 2^-26, ties to even.
static inline uint16_t half_round(uint64_t magnitude) {
  int shift = 2;
  while (magnitude >> shift >= 0x800) shift++;
  uint64_t kept = magnitude >> shift, rest = magnitude - (kept << shift), tie = 1ull << (shift - 1);
  if (rest > tie || (rest == tie && (kept & 1))) kept++;
  // The leading digit, and a carry out of it, add into the exponent.
  uint64_t bits = ((uint64_t)(shift - 2) << 10) + kept;
  return bits < HALF_INFINITY ? bits : HALF_INFINITY;
}

// a * b + c, rounded once.
static inline uint16_t half_fma(uint16_t a, uint16_t b, uint16_t c) {
  uint16_t sign = (a ^ b) & HALF_SIGN;
  if (half_is_nan(a) || half_is_nan(b) || half_is_nan(c)) return HALF_NAN;
  if (half_is_infinite(a) || half_is_infinite(b)) {
    int opposed = half_is_infinite(c) && (c & HALF_SIGN) != sign;
    return half_is_zero(a) || half_is_zero(b) || opposed ? HALF_NAN : sign | HALF_INFINITY;
  }
  if (half_is_infinite(c)) return c;

  // In units of 2^-26. What falls below is kept as a sticky bit, which is all that rounding needs of it.
  uint64_t digits = half_digits(a) * half_digits(b);
  int scale = half_scale(a) + half_scale(b) - 22;
  int64_t product = scale >= 0 ? digits << scale : digits >> -scale | ((digits & ((1ull << -scale) - 1)) != 0);
  int64_t addend = (int64_t)half_digits(c) << (half_scale(c) + 2);
  int64_t sum = (sign ? -product : product) + (c & HALF_SIGN ? -addend : addend);
  if (sum == 0) return sign & c;
  return sum < 0 ? HALF_SIGN | half_round(-sum) : half_round(sum);
}

#endif
