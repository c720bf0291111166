// Sums in the float unit, which are not IEEE: one instruction aligns all its terms to the largest and adds them.
#pragma once

#include "lanes.hpp"

namespace aie::model {

// 2^exponent of a float: that of the least normal for a denormal, and 0 for a zero, which has no say.
AIEM_INLINE double scale_of(float value) {
  int32_t magnitude = __builtin_bit_cast(int32_t, value) & 0x7fffffff, exponent = magnitude & 0x7f800000;
  exponent = exponent < 0x00800000 ? 0x00800000 : exponent > 0x7f000000 ? 0x7f000000 : exponent;
  return __builtin_bit_cast(float, magnitude == 0 ? 0 : exponent);
}

AIEM_INLINE double larger(double a, double b) { return a < b ? b : a; }

// Rounds a term to a multiple of scale / 2^23, ties to even, by letting a double's last bit fall there.
AIEM_INLINE double aligned(double term, double scale) {
  double pivot = scale * 0x1.8p29;
  return (term + pivot) - pivot;
}

// Rounds the exact sum of aligned terms. Only `add` is known to keep the sign of a flushed sum.
template <bool KeepSign>
AIEM_INLINE float normalised(double sum) {
  int32_t bits = __builtin_bit_cast(int32_t, float(sum)), sign = bits & INT32_MIN, magnitude = bits & 0x7fffffff;
  bits = magnitude < 0x00800000 ? (KeepSign ? sign : 0) : magnitude > 0x7f800000 ? sign | 0x7f800001 : bits;
  return __builtin_bit_cast(float, bits);
}

AIEM_INLINE float float_add(float a, float b) {
  double scale = larger(scale_of(a), scale_of(b));
  return normalised<true>(aligned(a, scale) + aligned(b, scale));
}

// A key that orders floats as the unit does: by sign and magnitude, with -0 below +0.
AIEM_INLINE int32_t float_order(float value) {
  int32_t bits = __builtin_bit_cast(int32_t, value);
  return bits ^ ((bits >> 31) & 0x7fffffff);
}

AIEM_INLINE bool is_nan(float value) { return (__builtin_bit_cast(int32_t, value) & 0x7fffffff) > 0x7f800000; }

// Rounds to nearest even, for results that are approximate anyway.
template <class T>
AIEM_INLINE T nearest(float value) {
  if constexpr (std::is_same_v<T, float>) {
    return value;
  } else {
    uint32_t bits = __builtin_bit_cast(uint32_t, value);
    return __builtin_bit_cast(bfloat16, uint16_t(is_nan(value) ? 0x7f81 : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16));
  }
}

// Marks a float scalar, vector or accumulator as the result of an operation whose bits are not known.
template <class X>
AIEM_INLINE X approximate(const char *operation, X result) {
  int direction = runner_approximate(operation);
  if (direction == 0) return result;
  if constexpr (ElemBaseType<X>)
    return nearest<X>(perturbed(result, direction));
  else
    return generate<X>([&result, direction](unsigned i) AIEM_LAMBDA {
      return nearest<lane_t<typename X::value_type>>(perturbed(lane(result, i), direction));
    });
}

}  // namespace aie::model
