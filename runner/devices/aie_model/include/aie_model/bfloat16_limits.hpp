// Kernels start maxima from numeric_limits<bfloat16>::lowest(), which would silently be 0 without this.
#pragma once

#include <limits>

#include "scalars.hpp"

template <>
struct std::numeric_limits<bfloat16> : std::numeric_limits<float> {
  static constexpr bool is_iec559 = false;
  static constexpr int digits = 8, digits10 = 2, max_digits10 = 4;

  static constexpr bfloat16 min() noexcept { return 0x1p-126f; }
  static constexpr bfloat16 max() noexcept { return 0x1.fep127f; }
  static constexpr bfloat16 lowest() noexcept { return -0x1.fep127f; }
  static constexpr bfloat16 epsilon() noexcept { return 0x1p-7f; }
  static constexpr bfloat16 round_error() noexcept { return 0.5f; }
  static constexpr bfloat16 denorm_min() noexcept { return 0x1p-133f; }
  static constexpr bfloat16 infinity() noexcept { return __builtin_inff(); }
  static constexpr bfloat16 quiet_NaN() noexcept { return __builtin_bit_cast(bfloat16, uint16_t(0x7fc0)); }
  static constexpr bfloat16 signaling_NaN() noexcept { return __builtin_bit_cast(bfloat16, uint16_t(0x7f81)); }
};
