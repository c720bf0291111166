// How an intrinsic gets its global name. Each is written once in aie::model::raw, on the API's own types.
#pragma once

#include "../operands.hpp"

namespace aie::model::raw {

template <class X> inline constexpr bool is_raw = false;
template <class T, unsigned N> inline constexpr bool is_raw<aie_raw<T, N>> = true;

template <class X> concept Lanes = Vector<X> || Accum<X>;
template <class X> concept Register = Lanes<X> && X::bits() == 512;
template <class X> concept IntAccum = Accum<X> && !X::is_floating_point();
template <class X> concept FloatAccum = Accum<X> && X::is_floating_point();
template <class X> concept Flag = std::is_convertible_v<X, int>;
// A raw vector of at most 64 bits, which the chip holds in scalar registers.
template <class X> concept Word = is_raw<X> && sizeof(X) <= 8;

template <class T, unsigned N>
auto api_type(const aie_raw<T, N> *) {
  if constexpr (AccumElemBaseType<T>)
    return std::type_identity<accum<T, N>>();
  else if constexpr (N * bits_of<T> >= 128)
    return std::type_identity<vector<T, N>>();
  else
    return std::type_identity<aie_raw<T, N>>();
}
template <class Raw> using api_t = typename decltype(api_type((Raw *)nullptr))::type;

// An argument as the API's type, if the chip's compiler would convert it to a raw vector.
template <class Arg, class X = std::remove_cvref_t<Arg>>
AIEM_INLINE decltype(auto) lift(Arg &&x) {
  if constexpr (is_raw<X>)
    return api_t<X>(x);
  else if constexpr (Accum<X>)
    return api_t<typename X::storage_t>(x);
  else if constexpr (requires { x.to_accum(); })
    return x.to_accum();
  else if constexpr (LaneRef<X> || Vector<X>)
    return plain(x);
  else
    return (x);
}

template <class X>
AIEM_INLINE auto lower(const X &x) {
  if constexpr (Lanes<X>)
    return x.to_native();
  else
    return x;
}

// The same bits as another type.
template <class To, class From>
  requires(sizeof(To) == sizeof(From))
AIEM_INLINE To recast(const From &x) {
  if constexpr (Lanes<To>)
    return from_bytes<To>(&x);
  else
    return __builtin_bit_cast(To, x);
}

template <class V> inline constexpr bool has_sign = detail::is_signed_v<element_t<V>>;

// Calls f with the operands read as signed or as unsigned, and gives its result as a Result.
template <class Result, class F, class... Vs>
AIEM_INLINE Result read_as(bool sign, F f, const Vs &...vs) {
  if constexpr ((Vs::is_floating_point() || ...))
    return f(vs...);
  else if (sign)
    return recast<Result>(f(reinterpreted<signed_t<element_t<Vs>>>(vs)...));
  else
    return recast<Result>(f(reinterpreted<unsigned_t<element_t<Vs>>>(vs)...));
}

}  // namespace aie::model::raw

// The name takes any arguments that the function takes. As a pack, it gives way to the function of the same
// name in aie:: and to a kernel's own. It is a template so that an intrinsic costs little until it is used.
#define AIEM_INTRINSIC_AS(name, ...)                                                                   \
  template <class... A>                                                                                \
  AIEM_INLINE auto name(const A &...a)                                                                 \
      -> decltype(aie::model::raw::lower(aie::model::raw::__VA_ARGS__(aie::model::raw::lift(a)...))) { \
    return aie::model::raw::lower(aie::model::raw::__VA_ARGS__(aie::model::raw::lift(a)...));          \
  }
#define AIEM_INTRINSIC(name) AIEM_INTRINSIC_AS(name, name)

#if __AIE_ARCH__ == 21
#define AIEM_ON_AIE2P(...) __VA_ARGS__
#else
#define AIEM_ON_AIE2P(...)
#endif

// The raw vector types as X(element, lanes): those of 512 bits, those of 128 bits and more, and the accumulators.
#define AIEM_EACH_REGISTER(X)                                                                          \
  X(int4, 128) X(uint4, 128) X(int8, 64) X(uint8, 64) X(int16, 32) X(uint16, 32) X(bfloat16, 32) \
  X(int32, 16) X(uint32, 16) X(float, 16)
#define AIEM_EACH_OF_SIZES(X, T, a, b, c, d) X(T, a) X(T, b) X(T, c) X(T, d)
#define AIEM_EACH_INT_VECTOR(X)                                                                     \
  AIEM_EACH_OF_SIZES(X, int8, 16, 32, 64, 128) AIEM_EACH_OF_SIZES(X, uint8, 16, 32, 64, 128)        \
  AIEM_EACH_OF_SIZES(X, int16, 8, 16, 32, 64) AIEM_EACH_OF_SIZES(X, uint16, 8, 16, 32, 64)          \
  AIEM_EACH_OF_SIZES(X, int32, 4, 8, 16, 32) AIEM_EACH_OF_SIZES(X, uint32, 4, 8, 16, 32)
#define AIEM_EACH_VECTOR(X)                                                                         \
  AIEM_EACH_INT_VECTOR(X)                                                                           \
  AIEM_EACH_OF_SIZES(X, int4, 32, 64, 128, 256) AIEM_EACH_OF_SIZES(X, uint4, 32, 64, 128, 256)      \
  AIEM_EACH_OF_SIZES(X, bfloat16, 8, 16, 32, 64) AIEM_EACH_OF_SIZES(X, float, 4, 8, 16, 32)
#define AIEM_EACH_ACCUM(X)                                                               \
  X(acc32, 8) X(acc32, 16) X(acc32, 32) X(acc64, 4) X(acc64, 8) X(acc64, 16)             \
  X(accfloat, 8) X(accfloat, 16) X(accfloat, 32) AIEM_ON_AIE2P(X(acc32, 64) X(acc64, 32) X(accfloat, 64))
// The 512-bit types as X(short name, raw type), for names such as broadcast_s16.
#define AIEM_EACH_SHORT_NAME(X)                                                                  \
  X(s8, v64int8) X(s16, v32int16) X(s32, v16int32) X(u8, v64uint8) X(u16, v32uint16) X(u32, v16uint32) \
  X(bfloat16, v32bfloat16) X(float, v16float)
