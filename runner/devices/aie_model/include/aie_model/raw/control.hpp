// The control registers, and the scalar unit's intrinsics.
#pragma once

#include "../modes.hpp"

enum : unsigned {
  rnd_floor = 0,
  rnd_ceil,
  rnd_sym_floor,
  rnd_sym_ceil,
  rnd_neg_inf = 8,
  rnd_pos_inf,
  rnd_sym_zero,
  rnd_sym_inf,
  rnd_conv_even,
  rnd_conv_odd
};
using crsat_t = unsigned;
using crrnd_t = unsigned;

AIEM_INLINE void set_rnd(unsigned mode) { runner_set_mode(RUNNER_ROUNDING, mode); }
AIEM_INLINE unsigned get_rnd() { return runner_get_mode(RUNNER_ROUNDING); }
AIEM_INLINE void set_satmode(unsigned mode) { runner_set_mode(RUNNER_SATURATION, mode); }
AIEM_INLINE unsigned get_satmode() { return runner_get_mode(RUNNER_SATURATION); }
AIEM_INLINE void clr_sat() { aie::set_saturation(aie::saturation_mode::none); }
AIEM_INLINE void set_sat() { aie::set_saturation(aie::saturation_mode::saturate); }
AIEM_INLINE void set_symsat() { aie::set_saturation(aie::saturation_mode::symmetric); }
AIEM_INLINE unsigned get_sat() { return get_satmode(); }
AIEM_INLINE unsigned get_symsat() { return get_satmode(); }

AIEM_INLINE unsigned long long get_cycles() { return aie::tile::current().cycles(); }

// The number of leading bits that equal the sign, which for an unsigned value is 0.
template <class T>
  requires std::is_integral_v<T>
AIEM_INLINE unsigned clb(T value) {
  constexpr unsigned bits = sizeof(T) < 4 ? 32 : 8 * sizeof(T);
  unsigned long long magnitude = value < 0 ? ~value : value;
  return magnitude == 0 ? bits : __builtin_clzll(magnitude) - (64 - bits);
}
AIEM_INLINE unsigned population_count(unsigned value) { return __builtin_popcount(value); }

namespace aie::model::raw {

// Holds a mode while it lives, and then leaves the register as if it had not been touched.
class mode_override {
 public:
  AIEM_INLINE mode_override(runner_mode mode, int value)
      : mode_(mode), value_(runner_now.mode[mode]), inherited_(runner_now.inherited[mode]) {
    runner_set_mode(mode, value);
  }
  AIEM_INLINE ~mode_override() {
    runner_now.mode[mode_] = value_;
    runner_now.inherited[mode_] = inherited_;
  }

 private:
  int mode_, value_, inherited_;
};

}  // namespace aie::model::raw
