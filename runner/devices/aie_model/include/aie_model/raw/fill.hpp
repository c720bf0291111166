// Undefined vectors and broadcasts.
#pragma once

#include "binding.hpp"

namespace aie::model::raw {

template <class Raw>
AIEM_INLINE Raw undefined() {
  return filled<api_t<Raw>>(runner_poison());
}

// Repeats the bytes of a value.
template <class Raw, class X>
AIEM_INLINE api_t<Raw> repeat(const X &x) {
  auto out = filled<api_t<Raw>>(0);
  for (unsigned at = 0; at < sizeof out; at += sizeof x)
    __builtin_memcpy((char *)out.lanes_ + at, (const void *)&x, sizeof x);
  return out;
}

// A word repeats all its lanes. So does a 64-bit integer, which is `long long` on the chip.
template <class Raw, class X>
  requires(Word<X> || std::is_convertible_v<X, float>)
AIEM_INLINE api_t<Raw> broadcast(const X &x) {
  if constexpr (Word<X> ||
                (std::is_same_v<X, unsigned long long> && detail::is_integral_v<element_t<api_t<Raw>>>))
    return repeat<Raw>(x);
  else
    return splat<api_t<Raw>>(lane_t<element_t<api_t<Raw>>>(x));
}

template <Register V>
AIEM_INLINE V broadcast_elem(const V &v, int index) {
  return splat<V>(v.get(index));
}

// Repeats part `index` of a register, a part having Bytes bytes.
template <unsigned Bytes, Register V>
AIEM_INLINE V broadcast_part(const V &v, int index) {
  unsigned char bytes[Bytes];
  __builtin_memcpy(bytes, (const char *)v.lanes_ + Bytes * checked_index("broadcast", index, 64 / Bytes),
                   Bytes);
  return repeat<typename V::storage_t>(bytes);
}

}  // namespace aie::model::raw

// `Later` only puts off the work until the function is used.
#define AIEM_CONSTANT(name, Raw, value) \
  template <class Later = Raw> AIEM_INLINE Later name() { return aie::model::raw::broadcast<Later>(value); }

#define AIEM_UNDEFINED(T, n)                                           \
  template <class Later = v##n##T> AIEM_INLINE Later undef_v##n##T() { \
    return aie::model::raw::undefined<Later>();                        \
  }
AIEM_EACH_VECTOR(AIEM_UNDEFINED)
AIEM_EACH_ACCUM(AIEM_UNDEFINED)

#define AIEM_ZEROS(T, n) AIEM_CONSTANT(broadcast_zero_to_v##n##T, v##n##T, 0)
#define AIEM_BROADCASTS(T, n)                                 \
  AIEM_INTRINSIC_AS(broadcast_to_v##n##T, broadcast<v##n##T>) \
  AIEM_CONSTANT(broadcast_one_to_v##n##T, v##n##T, 1)
AIEM_EACH_REGISTER(AIEM_ZEROS)
AIEM_EACH_ACCUM(AIEM_ZEROS)
AIEM_EACH_REGISTER(AIEM_BROADCASTS)
AIEM_BROADCASTS(accfloat, 16)

#define AIEM_SHORT_BROADCASTS(name, Raw)              \
  AIEM_INTRINSIC_AS(broadcast_##name, broadcast<Raw>) \
  AIEM_CONSTANT(broadcast_zero_##name, Raw, 0)        \
  AIEM_CONSTANT(broadcast_one_##name, Raw, 1)
AIEM_EACH_SHORT_NAME(AIEM_SHORT_BROADCASTS)
AIEM_INTRINSIC_AS(broadcast_v2s32, broadcast<v16int32>)
AIEM_INTRINSIC_AS(broadcast_v2u32, broadcast<v16uint32>)
template <class Later = v16int32> AIEM_INLINE Later broadcast_s64(long long x) {
  return aie::model::raw::repeat<Later>(x);
}
template <class Later = v16uint32> AIEM_INLINE Later broadcast_u64(unsigned long long x) {
  return aie::model::raw::repeat<Later>(x);
}

AIEM_INTRINSIC(broadcast_elem)
AIEM_INTRINSIC_AS(broadcast_elem_128, broadcast_part<16>)

AIEM_CONSTANT(clr16, v16acc64, 0)
AIEM_CONSTANT(clr16f, v16accfloat, 0)
AIEM_CONSTANT(clr32f, v32accfloat, 0)
#if __AIE_ARCH__ == 20
AIEM_CONSTANT(clr32, v32acc32, 0)
#else
AIEM_CONSTANT(clr32, v32acc64, 0)
AIEM_CONSTANT(clr64, v64acc32, 0)
AIEM_CONSTANT(clr64f, v64accfloat, 0)
AIEM_INTRINSIC_AS(extract_v4bfloat16_broadcast_to_v32bfloat16, broadcast_part<8>)
AIEM_INTRINSIC_AS(extract_v8bfloat16_broadcast_to_v32bfloat16, broadcast_part<16>)
AIEM_INTRINSIC_AS(extract_v4float_broadcast_to_v16float, broadcast_part<16>)
#endif

#undef AIEM_SHORT_BROADCASTS
#undef AIEM_BROADCASTS
#undef AIEM_ZEROS
#undef AIEM_UNDEFINED
#undef AIEM_CONSTANT
