// Moves of lanes within and between vectors.
#pragma once

#include "convert.hpp"

namespace aie {
namespace model {

// N lanes of `low` followed by `high`, from lane `start`.
template <class V>
AIEM_INLINE V window(const V &low, const V &high, unsigned start) {
  auto both = aie::concat(low, high);
  if constexpr (is_packed<V>)
    return generate<V>([&both, start](unsigned i) AIEM_LAMBDA { return lane(both, start + i); });
  else
    return from_bytes<V>(&both.lanes_[0] + start);
}

AIEM_INLINE unsigned checked_distance(unsigned distance, unsigned lanes) {
  if (RUNNER_UNLIKELY(distance > lanes)) {
    runner_fault(RUNNER_SHIFT_RANGE, "a shuffle by %d lanes is outside 0..%u", int(distance), lanes);
    return distance % lanes;
  }
  return distance;
}

// Chunks are a power of two of lanes, and whole bytes.
template <class V>
AIEM_INLINE unsigned checked_chunk(unsigned chunk, unsigned most) {
  constexpr unsigned least = is_packed<V> ? 2 : 1;
  if (RUNNER_UNLIKELY(!Utils::is_powerof2(chunk) || chunk < least || chunk > most)) {
    runner_fault(RUNNER_OUT_OF_BOUNDS, "a chunk of %d lanes is not a power of two in %u..%u", int(chunk),
                 least, most);
    return least;
  }
  return chunk;
}

// Every second chunk, starting with chunk `first`.
template <class V>
AIEM_INLINE auto alternate_chunks(const V &v, unsigned chunk, unsigned first) {
  chunk = checked_chunk<V>(chunk, V::size() / 2);
  return generate<vector<typename V::value_type, V::size() / 2>>(
      [&v, chunk, first](unsigned i) AIEM_LAMBDA { return lane(v, i + (i & -chunk) + first * chunk); });
}

struct chunk_mode {
  explicit constexpr chunk_mode(unsigned chunk, unsigned first = 0) : chunk_(chunk), first_(first) {}
  unsigned chunk_, first_;
};

}  // namespace model

template <Vector Vec>
AIEM_INLINE auto shuffle_down_fill(const Vec &v, const Vec &fill, unsigned n) {
  return model::window(model::plain(v), model::plain(fill), model::checked_distance(n, Vec::size()));
}
template <Vector Vec>
AIEM_INLINE auto shuffle_up_fill(const Vec &v, const Vec &fill, unsigned n) {
  return model::window(model::plain(fill), model::plain(v),
                       Vec::size() - model::checked_distance(n, Vec::size()));
}

template <Vector Vec>
AIEM_INLINE auto shuffle_down(const Vec &v, unsigned n) {
  return aie::shuffle_down_fill(model::plain(v), model::vector_t<Vec>(), n);
}
template <Vector Vec>
AIEM_INLINE auto shuffle_up(const Vec &v, unsigned n) {
  return aie::shuffle_up_fill(model::plain(v), model::vector_t<Vec>(), n);
}
template <Vector Vec>
AIEM_INLINE auto shuffle_down_rotate(const Vec &v, unsigned n) {
  return aie::shuffle_down_fill(v, v, n);
}
template <Vector Vec>
AIEM_INLINE auto shuffle_up_rotate(const Vec &v, unsigned n) {
  return aie::shuffle_up_fill(v, v, n);
}

template <Vector Vec>
AIEM_INLINE auto shuffle_down_replicate(const Vec &v, unsigned n) {
  const auto &lanes = model::plain(v);
  return aie::shuffle_down_fill(lanes, model::splat<model::vector_t<Vec>>(lanes.get(Vec::size() - 1)), n);
}
template <Vector Vec>
AIEM_INLINE auto shuffle_up_replicate(const Vec &v, unsigned n) {
  const auto &lanes = model::plain(v);
  return aie::shuffle_up_fill(lanes, model::splat<model::vector_t<Vec>>(lanes.get(0)), n);
}

template <Vector Vec>
AIEM_INLINE auto reverse(const Vec &v) {
  const auto &lanes = model::plain(v);
  return model::generate<model::vector_t<Vec>>(
      [&](unsigned i) AIEM_LAMBDA { return model::lane(lanes, Vec::size() - 1 - i); });
}

template <Vector Vec>
AIEM_INLINE auto transpose(const Vec &v, unsigned rows, unsigned columns) {
  if (RUNNER_UNLIKELY(uint64_t(rows) * columns != Vec::size())) {
    runner_fault(RUNNER_OUT_OF_BOUNDS, "transpose: %d x %d is not %u lanes", int(rows), int(columns),
                 Vec::size());
    rows = 1, columns = Vec::size();
  }
  const auto &lanes = model::plain(v);
  unsigned row_bits = Utils::log2(rows);
  return model::generate<model::vector_t<Vec>>([=, &lanes](unsigned i) AIEM_LAMBDA {
    return model::lane(lanes, (i & (rows - 1)) * columns + (i >> row_bits));
  });
}

template <ElemBaseType T, unsigned Elems>
struct interleave_zip_mode : model::chunk_mode {
  explicit constexpr interleave_zip_mode(unsigned chunk) : chunk_mode(chunk) {}
};
template <ElemBaseType T, unsigned Elems>
struct interleave_unzip_mode : model::chunk_mode {
  explicit constexpr interleave_unzip_mode(unsigned chunk) : chunk_mode(chunk) {}
};
template <ElemBaseType T, unsigned Elems>
class filter_mode : public model::chunk_mode {
  constexpr filter_mode(unsigned chunk, unsigned first) : chunk_mode(chunk, first) {}

 public:
  static constexpr filter_mode even(unsigned chunk) { return {chunk, 0}; }
  static constexpr filter_mode odd(unsigned chunk) { return {chunk, 1}; }
};

template <Vector Vec>
AIEM_INLINE auto filter_even(const Vec &v, unsigned chunk = 1) {
  return model::alternate_chunks(model::plain(v), chunk, 0);
}
template <Vector Vec>
AIEM_INLINE auto filter_odd(const Vec &v, unsigned chunk = 1) {
  return model::alternate_chunks(model::plain(v), chunk, 1);
}
template <Vector Vec>
AIEM_INLINE auto filter(const Vec &v, filter_mode<typename Vec::value_type, Vec::size()> mode) {
  return model::alternate_chunks(model::plain(v), mode.chunk_, mode.first_);
}

template <Vector A, Vector B>
  requires is_same_vector_v<A, B>
AIEM_INLINE auto interleave_zip(const A &a, const B &b, unsigned chunk) {
  constexpr unsigned N = A::size();
  chunk = model::checked_chunk<A>(chunk, N);
  auto both = aie::concat(a, b);
  auto zipped = model::generate<decltype(both)>([&both, chunk](unsigned i) AIEM_LAMBDA {
    return model::lane(both, (i & chunk ? N : 0) + ((i >> 1) & -chunk) + (i & (chunk - 1)));
  });
  return std::make_pair(zipped.template extract<N>(0), zipped.template extract<N>(1));
}
template <Vector A, Vector B>
  requires is_same_vector_v<A, B>
AIEM_INLINE auto interleave_unzip(const A &a, const B &b, unsigned chunk) {
  auto both = aie::concat(a, b);
  return std::make_pair(aie::filter_even(both, chunk), aie::filter_odd(both, chunk));
}

template <Vector A, Vector B>
AIEM_INLINE auto interleave_zip(const A &a, const B &b,
                                interleave_zip_mode<typename A::value_type, A::size()> mode) {
  return aie::interleave_zip(a, b, mode.chunk_);
}
template <Vector A, Vector B>
AIEM_INLINE auto interleave_unzip(const A &a, const B &b,
                                  interleave_unzip_mode<typename A::value_type, A::size()> mode) {
  return aie::interleave_unzip(a, b, mode.chunk_);
}

}  // namespace aie
