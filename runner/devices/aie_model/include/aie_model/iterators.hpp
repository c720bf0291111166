// Iterators over scalars and vectors in memory.
#pragma once

#include <cstddef>

#include "memory.hpp"

namespace aie {

inline constexpr size_t dynamic_extent = size_t(-1);

template <class T, unsigned Elems, aie_dm_resource>
class unaligned_vector_ref {
 public:
  using vector_type = vector<std::remove_const_t<T>, Elems>;
  using value_type = std::remove_const_t<T>;
  static constexpr unsigned size() { return Elems; }

  AIEM_INLINE unaligned_vector_ref(T *address, unsigned aligned_elems = 1)
      : address_(address), aligned_elems_(aligned_elems) {}
  unaligned_vector_ref(const unaligned_vector_ref &) = default;
  AIEM_INLINE operator vector_type() const { return load_unaligned_v<Elems>(address_, aligned_elems_); }
  AIEM_INLINE unaligned_vector_ref &operator=(const vector_type &v) {
    store_unaligned_v(address_, v, aligned_elems_);
    return *this;
  }
  AIEM_INLINE unaligned_vector_ref &operator=(const unaligned_vector_ref &other) {
    return *this = vector_type(other);
  }

 private:
  T *address_;
  unsigned aligned_elems_;
};

namespace model {

template <class T, unsigned Elems> struct pointee {
  using type = vector<T, Elems>;
};
template <class T, unsigned Elems>
  requires(Elems > 0)
struct pointee<const T, Elems> {
  using type = const vector<T, Elems>;
};
template <class T> struct pointee<T, 0> {
  using type = T;
};

enum class moves { forward, random, both_ways, unaligned };

// Every iterator but the patterned one. Elems is 0 over scalars. Size is the ring's length in elements, or 0
// for none.
template <class T, unsigned Elems, size_t Size, moves Moves>
class cursor {
  using item = typename pointee<T, Elems>::type;
  static constexpr bool is_random = Moves == moves::random || Moves == moves::both_ways;

 public:
  using value_type = std::remove_const_t<item>;
  using reference = item &;
  using pointer = item *;
  using difference_type = ptrdiff_t;

  AIEM_INLINE cursor(T *base)
    requires(Size != dynamic_extent)
      : cursor(base, base, Size, 0) {}
  AIEM_INLINE cursor(T *base, size_t size)
    requires(Size == dynamic_extent)
      : cursor(base, base, size, 0) {}
  AIEM_INLINE cursor(T *at, T *base)
    requires(Size != dynamic_extent && Size != 0)
      : cursor(at, base, Size, 0) {}
  AIEM_INLINE cursor(T *at, T *base, size_t size)
    requires(Size == dynamic_extent)
      : cursor(at, base, size, 0) {}

  // A reference may be read or written, so only the weaker check is made here.
  AIEM_INLINE pointer operator->() const {
    if constexpr (Elems == 0)
      return at_;
    else
      return pointer(runner_access(at_, sizeof(item), vector_ldst_align_v<T, Elems>, 0));
  }
  AIEM_INLINE decltype(auto) operator*() const {
    if constexpr (Moves == moves::unaligned)
      return unaligned_vector_ref<T, Elems>((T *)at_);
    else
      return *operator->();
  }
  AIEM_INLINE reference operator[](difference_type offset) const
    requires is_random
  {
    return *(*this + offset);
  }
  AIEM_INLINE bool operator==(const cursor &other) const { return at_ == other.at_; }

  AIEM_INLINE cursor &operator++() { return advance(1); }
  AIEM_INLINE cursor operator++(int) { return std::exchange(*this, cursor(*this).advance(1)); }
  AIEM_INLINE cursor &operator--()
    requires(Moves == moves::both_ways)
  {
    return advance(-1);
  }
  AIEM_INLINE cursor operator--(int)
    requires(Moves == moves::both_ways)
  {
    return std::exchange(*this, *this - 1);
  }
  AIEM_INLINE cursor &operator+=(difference_type offset)
    requires is_random
  {
    return advance(offset);
  }
  AIEM_INLINE cursor &operator-=(difference_type offset)
    requires is_random
  {
    return advance(-offset);
  }
  AIEM_INLINE cursor operator+(difference_type offset) const
    requires is_random
  {
    return cursor(*this).advance(offset);
  }
  AIEM_INLINE cursor operator-(difference_type offset) const
    requires is_random
  {
    return cursor(*this).advance(-offset);
  }

 private:
  AIEM_INLINE cursor(T *at, T *base, size_t size, int)
      : at_(pointer(at)), base_(pointer(base)), ring_(size / (Elems ? Elems : 1)) {}

  // The address unit wraps once, so a step longer than the ring leaves it.
  AIEM_INLINE cursor &advance(difference_type offset) {
    at_ += offset;
    if constexpr (Size != 0) at_ += at_ >= base_ + ring_ ? -ring_ : at_ < base_ ? ring_ : 0;
    return *this;
  }

  pointer at_, base_;
  ptrdiff_t ring_;
};

}  // namespace model

#define AIEM_BANK aie_dm_resource = aie_dm_resource::none

// Each kind of iterator comes with a const twin, and with begin_ and cbegin_ functions.
#define AIEM_LINEAR_ITERATOR(name, kind)                                     \
  template <class T, unsigned Elems, AIEM_BANK>                              \
  using name##_iterator = model::cursor<T, Elems, 0, model::moves::kind>;    \
  template <class T, unsigned Elems, AIEM_BANK>                              \
  using const_##name##_iterator = name##_iterator<const T, Elems>;           \
  template <unsigned Elems, AIEM_BANK, DecoratedElemBaseType T>              \
  AIEM_INLINE name##_iterator<T, Elems> begin_##name(T *base) {              \
    return base;                                                             \
  }                                                                          \
  template <unsigned Elems, AIEM_BANK, DecoratedElemBaseType T>              \
  AIEM_INLINE name##_iterator<const T, Elems> cbegin_##name(const T *base) { \
    return base;                                                             \
  }
AIEM_LINEAR_ITERATOR(vector, random)
AIEM_LINEAR_ITERATOR(restrict_vector, both_ways)
AIEM_LINEAR_ITERATOR(unaligned_vector, unaligned)
#undef AIEM_LINEAR_ITERATOR

// A ring's length is an argument, a template argument, or that of an array.
#define AIEM_RING_BEGINS(begin, qualifier, name)                                                            \
  template <AIEM_BANK, class T>                                                                             \
  AIEM_INLINE name##_iterator<qualifier T> begin##_##name(qualifier T *base, size_t size) {                 \
    return {base, size};                                                                                    \
  }                                                                                                         \
  template <size_t Size, AIEM_BANK, class T>                                                                \
  AIEM_INLINE name##_iterator<qualifier T, Size> begin##_##name(qualifier T *base) {                        \
    return base;                                                                                            \
  }                                                                                                         \
  template <AIEM_BANK, class T, size_t Size>                                                                \
  AIEM_INLINE name##_iterator<qualifier T, Size> begin##_##name(qualifier T(&base)[Size]) {                 \
    return base;                                                                                            \
  }                                                                                                         \
  template <unsigned Elems, AIEM_BANK, class T>                                                             \
  AIEM_INLINE auto begin##_vector_##name(qualifier T *base, size_t size) {                                  \
    return vector_##name##_iterator<qualifier T, Elems>(base, size);                                        \
  }                                                                                                         \
  template <unsigned Elems, size_t Size, AIEM_BANK, class T>                                                \
  AIEM_INLINE vector_##name##_iterator<qualifier T, Elems, Size> begin##_vector_##name(qualifier T *base) { \
    return base;                                                                                            \
  }                                                                                                         \
  template <unsigned Elems, AIEM_BANK, class T, size_t Size>                                                \
  AIEM_INLINE vector_##name##_iterator<qualifier T, Elems, Size> begin##_vector_##name(                     \
      qualifier T(&base)[Size]) {                                                                           \
    return base;                                                                                            \
  }
#define AIEM_RING_ITERATOR(name, kind)                                                   \
  template <class T, size_t Size = dynamic_extent, AIEM_BANK>                            \
  using name##_iterator = model::cursor<T, 0, Size, model::moves::kind>;                 \
  template <class T, size_t Size = dynamic_extent, AIEM_BANK>                            \
  using const_##name##_iterator = name##_iterator<const T, Size>;                        \
  template <class T, unsigned Elems, size_t Size = dynamic_extent, AIEM_BANK>            \
  using vector_##name##_iterator = model::cursor<T, Elems, Size, model::moves::kind>;    \
  template <class T, unsigned Elems, size_t Size = dynamic_extent, AIEM_BANK>            \
  using const_vector_##name##_iterator = vector_##name##_iterator<const T, Elems, Size>; \
  AIEM_RING_BEGINS(begin, , name)                                                        \
  AIEM_RING_BEGINS(cbegin, const, name)
AIEM_RING_ITERATOR(circular, forward)
AIEM_RING_ITERATOR(random_circular, random)
#undef AIEM_RING_ITERATOR
#undef AIEM_RING_BEGINS

template <unsigned Elems, AIEM_BANK, DecoratedElemBaseType... Ts>
AIEM_INLINE auto begin_vectors(Ts *...bases) {
  return std::make_tuple(begin_vector<Elems>(bases)...);
}
template <unsigned Elems, AIEM_BANK, DecoratedElemBaseType... Ts>
AIEM_INLINE auto cbegin_vectors(const Ts *...bases) {
  return std::make_tuple(cbegin_vector<Elems>(bases)...);
}

template <AIEM_BANK, class T> constexpr T *begin(T *base, size_t) { return base; }
template <AIEM_BANK, class T> constexpr T *end(T *base, size_t size) { return base + size; }
template <AIEM_BANK, class T> constexpr const T *cbegin(const T *base, size_t) { return base; }
template <AIEM_BANK, class T> constexpr const T *cend(const T *base, size_t size) { return base + size; }
template <AIEM_BANK, class T, unsigned Size> constexpr T *begin(T (&base)[Size]) { return base; }
template <AIEM_BANK, class T, unsigned Size> constexpr T *end(T (&base)[Size]) { return base + Size; }
#undef AIEM_BANK

// Steps by each of its offsets in turn.
template <class T, unsigned Steps>
class pattern_iterator {
 public:
  using value_type = T;
  using reference = T &;
  using pointer = T *;
  using difference_type = ptrdiff_t;

  template <class... Offsets>
    requires(sizeof...(Offsets) == Steps && Steps > 0)
  constexpr pattern_iterator(T *at, Offsets... offsets) : at_(at), offsets_{ptrdiff_t(offsets)...} {}
  constexpr T &operator*() const { return *at_; }
  constexpr T *operator->() const { return at_; }
  constexpr bool operator==(const pattern_iterator &other) const { return at_ == other.at_; }
  constexpr pattern_iterator &operator++() {
    at_ += offsets_[step_];
    step_ = (step_ + 1) % Steps;
    return *this;
  }
  constexpr pattern_iterator operator++(int) { return std::exchange(*this, ++pattern_iterator(*this)); }

 private:
  T *at_;
  ptrdiff_t offsets_[Steps];
  unsigned step_ = 0;
};
template <class T, unsigned Steps> using const_pattern_iterator = pattern_iterator<const T, Steps>;

template <unsigned Steps, class T, class... Offsets>
constexpr pattern_iterator<T, Steps> begin_pattern(T *base, Offsets... offsets) {
  return {base, offsets...};
}
template <unsigned Steps, class T, class... Offsets>
constexpr pattern_iterator<const T, Steps> cbegin_pattern(const T *base, Offsets... offsets) {
  return {base, offsets...};
}

}  // namespace aie
