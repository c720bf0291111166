// Loads, stores and fills.
#pragma once

#include "operands.hpp"

namespace aie {

template <unsigned Elems, aie_dm_resource = aie_dm_resource::none, DecoratedElemBaseType T>
AIEM_INLINE vector<T, Elems> load_v(const T *source) {
  vector<T, Elems> v AIEM_UNSET{model::unset{}};
  v.load(source);
  return v;
}
template <aie_dm_resource = aie_dm_resource::none, DecoratedElemBaseType T>
AIEM_INLINE vector<T> load_v(const T *source) {
  return aie::load_v<native_vector_length_v<T>>(source);
}

template <unsigned Elems, aie_dm_resource = aie_dm_resource::none, DecoratedElemBaseType T>
AIEM_INLINE vector<T, Elems> load_unaligned_v(const T *source, unsigned aligned_elems = 1) {
  vector<T, Elems> v AIEM_UNSET{model::unset{}};
  v.load_unaligned(source, aligned_elems);
  return v;
}
template <aie_dm_resource = aie_dm_resource::none, DecoratedElemBaseType T>
AIEM_INLINE vector<T> load_unaligned_v(const T *source, unsigned aligned_elems = 1) {
  return load_unaligned_v<native_vector_length_v<T>>(source, aligned_elems);
}

template <aie_dm_resource = aie_dm_resource::none, DecoratedElemBaseType T1, ElemBaseType T2, unsigned Elems>
  requires std::is_same_v<T1, T2>
AIEM_INLINE T1 *store_v(T1 *target, const vector<T2, Elems> &v) {
  v.store(target);
  return target;
}

template <unsigned Elems, aie_dm_resource = aie_dm_resource::none, DecoratedElemBaseType T1, ElemBaseType T2>
  requires std::is_same_v<T1, T2>
AIEM_INLINE T1 *store_unaligned_v(T1 *target, const vector<T2, Elems> &v, unsigned aligned_elems = 1) {
  v.store_unaligned(target, aligned_elems);
  return target;
}

namespace model {
// Rounds a pointer down as the core would, where a buffer starts on a 64-byte boundary.
template <class T>
AIEM_INLINE T *floor_pointer(T *pointer, size_t bytes) {
  return (T *)(uintptr_t(pointer) - (runner_core_address(pointer) & (bytes - 1)));
}
}  // namespace model

template <unsigned Elems, aie_dm_resource = aie_dm_resource::none, DecoratedElemBaseType T>
AIEM_INLINE vector<T, Elems> load_floor_bytes_v(const T *source, size_t bytes) {
  return aie::load_v<Elems>(model::floor_pointer(source, bytes));
}
template <unsigned Elems, aie_dm_resource = aie_dm_resource::none, DecoratedElemBaseType T>
AIEM_INLINE vector<T, Elems> load_floor_v(const T *source, unsigned elems = Elems) {
  return load_floor_bytes_v<Elems>(source, elems * sizeof(T));
}
template <aie_dm_resource = aie_dm_resource::none, ElemBaseType T, unsigned Elems>
AIEM_INLINE T *store_floor_bytes_v(T *target, const vector<T, Elems> &v, size_t bytes) {
  return aie::store_v(model::floor_pointer(target, bytes), v);
}
template <aie_dm_resource = aie_dm_resource::none, ElemBaseType T, unsigned Elems>
AIEM_INLINE T *store_floor_v(T *target, const vector<T, Elems> &v, unsigned elems = Elems) {
  return store_floor_bytes_v(target, v, elems * sizeof(T));
}

template <Elem E, unsigned Elems = native_vector_length_v<model::element_t<E>>>
AIEM_INLINE vector<model::element_t<E>, Elems> broadcast(E value) {
  return model::spread<vector<model::element_t<E>, Elems>>(value);
}

template <ElemBaseType T, unsigned Elems = native_vector_length_v<T>>
AIEM_INLINE vector<T, Elems> zeros() {
  return model::filled<vector<T, Elems>>(0);
}
template <AccumElemBaseType Tag, unsigned Elems = native_vector_length_v<Tag>>
AIEM_INLINE accum<Tag, Elems> zeros() {
  return model::filled<accum<Tag, Elems>>(0);
}
template <ElemBaseType T>
AIEM_INLINE constexpr T zero() {
  return T(0);
}

}  // namespace aie
