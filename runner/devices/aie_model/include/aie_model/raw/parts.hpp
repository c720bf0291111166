// Taking vectors apart and putting them together. An index counts parts, not lanes.
#pragma once

#include "../convert.hpp"
#include "binding.hpp"

namespace aie::model::raw {

// The sign flag says how a scalar register is filled above the part, so it changes no lane.
template <class Raw, Lanes V>
  requires(std::is_same_v<typename Raw::element, element_t<V>> && sizeof(Raw) < sizeof(V))
AIEM_INLINE Raw extract(const V &v, int index, int = 0) {
  Raw part;
  index = checked_index("extract", index, sizeof v / sizeof part);
  __builtin_memcpy(part.bytes_, (const char *)v.lanes_ + index * sizeof part, sizeof part);
  return part;
}

template <Vector V>
AIEM_INLINE element_t<V> extract_elem(const V &v, int index, int = 0) {
  return v.get(index);
}

template <Register V>
AIEM_INLINE unsigned long long ext_u64(const V &v, int index, int = 0) {
  return recast<accum<acc64, 8>>(v).lanes_[checked_index("ext_u64", index, 8)];
}

template <Vector V>
AIEM_INLINE V upd_elem(V v, int index, element_t<V> value) {
  v.set(value, index);
  return v;
}

template <class X> concept Part = Lanes<X> || Word<X> || std::is_same_v<X, unsigned long long>;

template <Lanes V, Part Piece>
  requires(sizeof(Piece) < sizeof(V))
AIEM_INLINE V insert(V v, int index, const Piece &part) {
  index = checked_index("insert", index, sizeof v / sizeof part);
  __builtin_memcpy((char *)v.lanes_ + index * sizeof part, (const void *)&part, sizeof part);
  return v;
}
template <Vector V, class X>
  requires(!Part<X> && std::is_convertible_v<X, element_t<V>>)
AIEM_INLINE V insert(const V &v, int index, const X &value) {
  return raw::upd_elem(v, index, value);
}

// The other parts are undefined.
template <class Raw, Lanes Piece>
  requires(std::is_same_v<typename Raw::element, element_t<Piece>> && sizeof(Piece) < sizeof(Raw))
AIEM_INLINE api_t<Raw> set(int index, const Piece &part) {
  return grow_part<api_t<Raw>>(part, index);
}

template <Lanes Piece, std::same_as<Piece>... Rest>
  requires(sizeof...(Rest) == 1 || sizeof...(Rest) == 3 || sizeof...(Rest) == 7)
AIEM_INLINE auto concat(const Piece &first, const Rest &...rest) {
  return aie::concat(first, rest...);
}

}  // namespace aie::model::raw

#define AIEM_PARTS(T, n)                               \
  AIEM_INTRINSIC_AS(extract_v##n##T, extract<v##n##T>) \
  AIEM_INTRINSIC_AS(set_v##n##T, set<v##n##T>)
AIEM_EACH_VECTOR(AIEM_PARTS)
AIEM_EACH_ACCUM(AIEM_PARTS)
#undef AIEM_PARTS

#define AIEM_WORD(T, n)                                \
  AIEM_INTRINSIC_AS(extract_v##n##T, extract<v##n##T>) \
  AIEM_INTRINSIC_AS(ext_v##n##T, extract<v##n##T>)
AIEM_EACH_OF_SIZES(AIEM_WORD, int4, 2, 4, 8, 16)
AIEM_EACH_OF_SIZES(AIEM_WORD, uint4, 2, 4, 8, 16)
AIEM_WORD(int8, 2)
AIEM_WORD(int8, 4)
AIEM_WORD(int8, 8)
AIEM_WORD(uint8, 2)
AIEM_WORD(uint8, 4)
AIEM_WORD(uint8, 8)
AIEM_WORD(int16, 2)
AIEM_WORD(int16, 4)
AIEM_WORD(uint16, 2)
AIEM_WORD(uint16, 4)
AIEM_WORD(bfloat16, 2)
AIEM_WORD(bfloat16, 4)
AIEM_WORD(int32, 2)
AIEM_WORD(uint32, 2)
#undef AIEM_WORD

AIEM_INTRINSIC(extract_elem)
AIEM_INTRINSIC_AS(ext_elem, extract_elem)
AIEM_INTRINSIC(ext_u64)
AIEM_INTRINSIC(upd_elem)
AIEM_INTRINSIC(insert)
AIEM_INTRINSIC(concat)
