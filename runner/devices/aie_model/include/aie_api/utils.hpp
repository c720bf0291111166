// Printing and loop helpers. As in the real API, aie.hpp does not bring them in.
#pragma once

#include "aie.hpp"

#include "../aie_model/print.hpp"

namespace aie {

using detail::utils::circular_index;
using detail::utils::unroll_for;
using detail::utils::unroll_for_2d;
using detail::utils::unroll_times;
using detail::utils::unroll_times_2d;

struct LoopOptions {
  unsigned peel_front = 0;
  unsigned peel_back = 0;
  int preamble_offset = 0;
};

namespace model {

template <unsigned MinIterations, LoopOptions Options>
AIEM_INLINE void check_pipelined(unsigned count) {
  static_assert(Options.peel_front + Options.peel_back + 1 < MinIterations,
                "aie::pipelined_loop: too much is peeled");
  if (RUNNER_UNLIKELY(count < MinIterations))
    runner_fault(RUNNER_TRIP_COUNT, "the loop promises at least %u iterations and gets %u", MinIterations,
                 count);
}

}  // namespace model

template <unsigned MinIterations, LoopOptions Options = LoopOptions{}, class Body>
AIEM_INLINE void pipelined_loop(unsigned count, Body &&body) {
  model::check_pipelined<MinIterations, Options>(count);
  for (unsigned i = 0; i < count; i++) body(i);
}

// Two loops in one. The body with more peeled off its front runs that many iterations ahead.
template <unsigned MinIterations, LoopOptions First = LoopOptions{}, LoopOptions Second = LoopOptions{},
          class Body1, class Body2>
AIEM_INLINE void pipelined_loops(unsigned count, Body1 &&first, Body2 &&second) {
  static_assert(First.peel_front + First.peel_back == Second.peel_front + Second.peel_back &&
                    First.preamble_offset == Second.preamble_offset,
                "aie::pipelined_loops: both bodies must peel as much, with one preamble offset");
  model::check_pipelined<MinIterations, First>(count);
  constexpr unsigned lead = std::max(First.peel_front, Second.peel_front);
  for (unsigned step = 0; step < count + lead; step++) {
    if (unsigned i = step + First.peel_front - lead; i < count) first(i);
    if (unsigned i = step + Second.peel_front - lead; i < count) second(i);
  }
}

namespace utils {

enum class AIE_RegFile { Default, R, P, M, Vector, Accum };

// A hint to the register allocator.
template <unsigned = unsigned(-1), AIE_RegFile = AIE_RegFile::Default, class T>
AIEM_INLINE T locate_in_register(const T &value) {
  return value;
}
template <unsigned = 0, unsigned N, AIE_RegFile = AIE_RegFile::Default, class T>
AIEM_INLINE void locate_in_register(T (&)[N]) {}

}  // namespace utils
}  // namespace aie
