// aie::operators, which a kernel opts into with a using-directive.
#pragma once

#include "compare.hpp"

namespace aie::operators {

// Two scalars keep the language's operators, although bfloat16 and lane references are classes.
#define AIEM_OPERATOR(op, function)                      \
  template <ArithmeticType A, ArithmeticType B>          \
    requires(!Elem<A> || !Elem<B>)                       \
  AIEM_INLINE auto operator op(const A &a, const B &b) { \
    return aie::function(a, b);                          \
  }
AIEM_OPERATOR(+, add)
AIEM_OPERATOR(-, sub)
AIEM_OPERATOR(<, lt)
AIEM_OPERATOR(<=, le)
AIEM_OPERATOR(>, gt)
AIEM_OPERATOR(>=, ge)
AIEM_OPERATOR(==, eq)
AIEM_OPERATOR(!=, neq)
AIEM_OPERATOR(&, bit_and)
AIEM_OPERATOR(|, bit_or)
AIEM_OPERATOR(^, bit_xor)
#undef AIEM_OPERATOR

template <class A>
  requires(Vector<A> || Accum<A>)
AIEM_INLINE auto operator-(const A &a) {
  return aie::neg(a);
}
template <Vector Vec>
AIEM_INLINE auto operator~(const Vec &v) {
  return aie::bit_not(v);
}
template <Vector Vec>
AIEM_INLINE auto operator<<(const Vec &v, unsigned shift) {
  return aie::upshift(v, shift);
}
template <Vector Vec>
AIEM_INLINE auto operator>>(const Vec &v, unsigned shift) {
  return aie::downshift(v, shift);
}

template <class A, ArithmeticType B>
  requires(Vector<A> || Accum<A>)
AIEM_INLINE A &operator+=(A &a, const B &b) {
  return a = aie::add(a, b);
}
template <class A, ArithmeticType B>
  requires(Vector<A> || Accum<A>)
AIEM_INLINE A &operator-=(A &a, const B &b) {
  return a = aie::sub(a, b);
}

}  // namespace aie::operators
