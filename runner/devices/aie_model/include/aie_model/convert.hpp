// Casts, changes of width, and joins.
#pragma once

#include "operands.hpp"

namespace aie {

template <ElemBaseType To, Vector Vec>
AIEM_INLINE auto vector_cast(const Vec &v) {
  return model::plain(v).template cast_to<To>();
}
template <AccumElemBaseType Tag, Vector Vec>
AIEM_INLINE auto vector_cast(const Vec &v) {
  return model::from_bytes<accum<Tag, model::vector_t<Vec>::bits() / model::bits_of<Tag>>>(
      model::plain(v).lanes_);
}
template <ElemBaseType To, Accum Acc>
AIEM_INLINE auto vector_cast(const Acc &acc) {
  return model::from_bytes<vector<To, Acc::bits() / model::bits_of<To>>>(acc.lanes_);
}

template <VectorOrOp Vec, class To = model::wider_t<typename Vec::value_type>>
AIEM_INLINE vector<To, Vec::size()> unpack(const Vec &v) {
  if constexpr (model::has_operation<Vec, Operation::Sign>)
    return v().template unpack_sign<To>(v.sign_);
  else
    return model::plain(v).template unpack<To>();
}

template <VectorOrOp Vec, class To = model::narrower_t<typename Vec::value_type>>
AIEM_INLINE vector<To, Vec::size()> pack(const Vec &v) {
  if constexpr (model::has_operation<Vec, Operation::Sign>)
    return v().template pack_sign<To>(v.sign_);
  else
    return model::plain(v).template pack<To>();
}

// Takes an accumulator or an mmul.
template <class To, class Source>
  requires(AccumOrOp<Source> || requires { typename Source::accum_type; })
AIEM_INLINE vector<To, Source::size()> to_vector(const Source &source, int shift = 0) {
  if constexpr (model::has_operation<Source, Operation::Sign>)
    return source().template to_vector_sign<To>(source.sign_, shift);
  else
    return model::plain(source).template to_vector<To>(shift);
}

template <AccumElemBaseType Tag, VectorOrOp Vec>
AIEM_INLINE accum<Tag, Vec::size()> from_vector(const Vec &v, int shift = 0) {
  return model::with_sign(
      v, [shift](const auto &lanes) AIEM_LAMBDA { return model::upshift_lanes<Tag>(lanes, shift); });
}

template <Vector Vec, Vector... Rest>
  requires(sizeof...(Rest) > 0 && (is_same_vector_v<Vec, Rest> && ...))
AIEM_INLINE auto concat(const Vec &first, const Rest &...rest) {
  using Whole = vector<typename Vec::value_type, Vec::size() * (1 + sizeof...(Rest))>;
  return model::join_parts<Whole>(model::plain(first), model::plain(rest)...);
}
template <Accum Acc, Accum... Rest>
  requires(sizeof...(Rest) > 0 && (is_same_accum_v<Acc, Rest> && ...))
AIEM_INLINE auto concat(const Acc &first, const Rest &...rest) {
  return model::join_parts<accum<typename Acc::value_type, Acc::size() * (1 + sizeof...(Rest))>>(first,
                                                                                                 rest...);
}
template <class Tuple>
  requires(std::tuple_size<Tuple>::value > 1)
AIEM_INLINE auto concat(const Tuple &parts) {
  return std::apply([](const auto &...part) { return aie::concat(part...); }, parts);
}

}  // namespace aie
