// Loops unrolled at compile time, and the circular index. aie_api/utils.hpp gives them their public names.
#pragma once

#include <utility>

#include "traits.hpp"

namespace aie::detail::utils {

// A loop index that is also a constant.
template <class T, T Start, T End, T Index>
struct iteration_dim {
  constexpr operator T() const { return Index; }
  constexpr T current() const { return Index; }
  constexpr T min() const { return Start; }
  constexpr T max() const { return End; }
};

// The body may take the indices, take them as integral constants, or take nothing.
template <class Body, class... T, T... Start, T... End, T... Index>
inline void run_iteration(Body &body, iteration_dim<T, Start, End, Index>... indices) {
  if constexpr (std::is_invocable_v<Body &, decltype(indices)...>)
    body(indices...);
  else if constexpr (std::is_invocable_v<Body &, std::integral_constant<T, Index>...>)
    body(std::integral_constant<T, Index>()...);
  else
    body();
}

template <class T, T Start, T End, T Step = 1, class Body>
inline void unroll_for(Body &&body) {
  static_assert(Step != 0, "aie::unroll_for: the step must not be 0");
  constexpr long count = (long(End) - long(Start) + Step - (Step > 0 ? 1 : -1)) / long(Step);
  [&]<long... I>(std::integer_sequence<long, I...>) {
    (run_iteration(body, iteration_dim<T, Start, End, T(Start + I * Step)>()), ...);
  }(std::make_integer_sequence<long, (count > 0 ? count : 0)>());
}

template <class T, T StartY, T EndY, T StepY, T StartX, T EndX, T StepX, class Body>
inline void unroll_for_2d(Body &&body) {
  unroll_for<T, StartY, EndY, StepY>([&](auto y) -> void {
    unroll_for<T, StartX, EndX, StepX>([&](auto x) -> void { run_iteration(body, y, x); });
  });
}

template <unsigned Times, class Body>
inline void unroll_times(Body &&body) {
  unroll_for<unsigned, 0, Times>(body);
}
template <unsigned TimesY, unsigned TimesX, class Body>
inline void unroll_times_2d(Body &&body) {
  unroll_for_2d<unsigned, 0, TimesY, 1, 0, TimesX, 1>(body);
}

// Counts 0 .. Max - 1 and starts again. Without Max, the constructor takes it.
template <unsigned Max = unsigned(-1)>
class circular_index {
 public:
  constexpr circular_index()
    requires(Max != unsigned(-1))
  {}
  constexpr circular_index(unsigned max)
    requires(Max == unsigned(-1))
      : max_(max) {}
  constexpr operator unsigned() const { return index_; }
  constexpr circular_index &operator++() {
    index_ = index_ + 1 < max_ ? index_ + 1 : 0;
    return *this;
  }
  constexpr circular_index operator++(int) { return std::exchange(*this, ++circular_index<Max>(*this)); }

 private:
  unsigned index_ = 0, max_ = Max;
};

}  // namespace aie::detail::utils
