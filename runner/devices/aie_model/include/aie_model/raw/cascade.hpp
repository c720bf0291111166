// The cascade. The model has one core, so what a call puts is what a later call of the same case gets.
#pragma once

#include "binding.hpp"

namespace aie::model::raw {

struct cascade_queue {
  static constexpr unsigned word = 64, capacity = 1 << 18;
  unsigned char bytes[capacity];
  unsigned long written, read;
};
// A template, so that only a kernel that uses the cascade carries its memory.
template <class = void> inline cascade_queue cascade;

template <Lanes V>
  requires(sizeof(V) % cascade_queue::word == 0)
AIEM_INLINE void put_cascade(const V &v, int enable) {
  cascade_queue &queue = cascade<std::void_t<V>>;
  if (!enable) return;
  if (RUNNER_UNLIKELY(queue.written + sizeof v - queue.read > queue.capacity))
    return runner_fault(RUNNER_MEMORY_BUDGET, "the model's cascade holds at most %u unread bytes",
                        queue.capacity);
  for (unsigned at = 0; at < sizeof v; at += queue.word, queue.written += queue.word)
    __builtin_memcpy(queue.bytes + queue.written % queue.capacity, (const char *)v.lanes_ + at, queue.word);
}

// With `enable` 0 nothing moves, and the lanes are zero.
template <Lanes V>
AIEM_INLINE V get_cascade(int enable) {
  cascade_queue &queue = cascade<std::void_t<V>>;
  V v = filled<V>(0);
  if (!enable) return v;
  if (RUNNER_UNLIKELY(queue.read + sizeof v > queue.written)) {
    runner_fault(RUNNER_TIMEOUT,
                 "the cascade is empty, so the core would wait for ever; call the entry that fills it first");
    return v;
  }
  for (unsigned at = 0; at < sizeof v; at += queue.word, queue.read += queue.word)
    __builtin_memcpy((char *)v.lanes_ + at, queue.bytes + queue.read % queue.capacity, queue.word);
  return v;
}

}  // namespace aie::model::raw

template <class V>
AIEM_INLINE void put_mcd(const V &v, int enable = 1) {
  aie::model::raw::put_cascade(aie::model::raw::lift(v), enable);
}

#define AIEM_GET_CASCADE(T, n)                                                         \
  template <class Later = v##n##T> AIEM_INLINE Later get_scd_v##n##T(int enable = 1) { \
    return aie::model::raw::get_cascade<aie::model::raw::api_t<Later>>(enable);        \
  }
AIEM_EACH_REGISTER(AIEM_GET_CASCADE)
AIEM_GET_CASCADE(acc32, 16)
AIEM_GET_CASCADE(acc32, 32)
AIEM_GET_CASCADE(acc64, 8)
AIEM_GET_CASCADE(acc64, 16)
AIEM_GET_CASCADE(accfloat, 16)
AIEM_GET_CASCADE(accfloat, 32)
AIEM_ON_AIE2P(AIEM_GET_CASCADE(acc32, 64) AIEM_GET_CASCADE(acc64, 32) AIEM_GET_CASCADE(accfloat, 64))
#undef AIEM_GET_CASCADE
