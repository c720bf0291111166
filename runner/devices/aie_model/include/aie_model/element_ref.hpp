// What `v[i]` gives: a reference to one lane.
#pragma once

#include "lanes.hpp"

namespace aie {

template <ElemBaseType T, unsigned Elems>
class vector_elem_const_ref {
 public:
  using vector_type = vector<T, Elems>;
  using parent_type = vector_type;
  using value_type = T;

  AIEM_INLINE vector_elem_const_ref(const vector_elem_ref<T, Elems> &ref)
      : parent(ref.parent), offset(ref.offset) {}
  AIEM_INLINE T get() const { return model::lane(parent, offset); }
  AIEM_INLINE operator T() const { return get(); }
  // These two types are classes only on a host, where they would need a second conversion to be numbers.
  AIEM_INLINE operator float() const
    requires std::is_same_v<T, bfloat16>
  {
    return get();
  }
  AIEM_INLINE operator int() const
    requires(model::bits_of<T> == 4)
  {
    return get();
  }

  const vector_type &parent;
  unsigned offset;

 private:
  friend vector_type;
  AIEM_INLINE vector_elem_const_ref(const vector_type &v, unsigned index) : parent(v), offset(index) {}
};

template <ElemBaseType T, unsigned Elems>
class vector_elem_ref {
 public:
  using vector_type = vector<T, Elems>;
  using parent_type = vector_type;
  using value_type = T;

  vector_elem_ref(const vector_elem_ref &) = default;
  AIEM_INLINE T get() const { return model::lane(parent, offset); }
  AIEM_INLINE operator T() const { return get(); }
  AIEM_INLINE operator float() const
    requires std::is_same_v<T, bfloat16>
  {
    return get();
  }
  AIEM_INLINE operator int() const
    requires(model::bits_of<T> == 4)
  {
    return get();
  }

  AIEM_INLINE vector_elem_ref &operator=(const T &value) {
    model::set_lane(parent, offset, value);
    return *this;
  }
  AIEM_INLINE vector_elem_ref &operator=(const vector_elem_ref &other) { return *this = other.get(); }
  template <Elem Ref>
    requires detail::is_vector_elem_ref_v<Ref>
  AIEM_INLINE vector_elem_ref &operator=(const Ref &other) {
    return *this = T(other.get());
  }

  vector_type &parent;
  unsigned offset;

 private:
  friend vector_type;
  AIEM_INLINE vector_elem_ref(vector_type &v, unsigned index) : parent(v), offset(index) {}
};

// A comparison converts the other side to the lane's type first, and a shift keeps that type.
#define AIEM_LANE_COMPARISON(op)                                      \
  template <model::LaneRef Ref, class Other>                          \
  AIEM_INLINE bool operator op(const Ref &ref, const Other &other) {  \
    return ref.get() op static_cast<typename Ref::value_type>(other); \
  }
AIEM_LANE_COMPARISON(==)
AIEM_LANE_COMPARISON(<)
AIEM_LANE_COMPARISON(<=)
AIEM_LANE_COMPARISON(>)
AIEM_LANE_COMPARISON(>=)
#undef AIEM_LANE_COMPARISON

template <model::LaneRef Ref, class Count>
  requires std::is_integral_v<Count>
inline typename Ref::value_type operator<<(const Ref &ref, Count count) {
  return ref.get() << count;
}
template <model::LaneRef Ref, class Count>
  requires std::is_integral_v<Count>
inline typename Ref::value_type operator>>(const Ref &ref, Count count) {
  return ref.get() >> count;
}

}  // namespace aie
