// Lets one entry test many calls on any element type: lanes travel as int64 or float, end to end in one
// output.
#pragma once

#include <aie_api/aie.hpp>

template <class T, unsigned N, class Carrier>
__attribute__((noinline)) aie::vector<T, N> gather(const Carrier *values) {
  aie::vector<T, N> v = aie::zeros<T, N>();
  for (unsigned i = 0; i < N; i++) v.set(T(values[i]), i);
  return v;
}

template <class Carrier>
struct Results {
  Carrier *at;

  Results(Carrier *out, unsigned size) : at(out) { std::fill_n(out, size, 0); }

  Results &operator<<(Carrier value) { return *at++ = value, *this; }
  template <class T, unsigned N>
  __attribute__((noinline)) Results &operator<<(const aie::vector<T, N> &v) {
    for (unsigned i = 0; i < N; i++) *at++ = v.get(i);
    return *this;
  }
  template <unsigned N>
  __attribute__((noinline)) Results &operator<<(const aie::mask<N> &m) {
    for (unsigned i = 0; i < N; i++) *at++ = m.test(i);
    return *this;
  }
  template <class Tag, unsigned N>
  __attribute__((noinline)) Results &operator<<(const aie::accum<Tag, N> &acc) {
    for (unsigned i = 0; i < N; i++) *at++ = acc.to_native()[i];
    return *this;
  }
  template <class A, class B>
  Results &operator<<(const std::pair<A, B> &both) {
    return *this << both.first << both.second;
  }
  template <class A, class B>
  Results &operator<<(const std::tuple<A, B> &both) {
    return *this << std::get<0>(both) << std::get<1>(both);
  }
};

// A type's code is its width, negative if it is signed.
template <class T>
constexpr int code_of =
    aie::detail::is_signed_v<T> ? -int(aie::detail::type_bits_v<T>) : aie::detail::type_bits_v<T>;

template <class... Types, class F>
void for_type(int code, F f) {
  ((code == code_of<Types> ? f(Types()) : void()), ...);
}

inline void set_modes(int rounding, int saturation) {
  aie::set_rounding(aie::rounding_mode(rounding));
  aie::set_saturation(aie::saturation_mode(saturation));
}
