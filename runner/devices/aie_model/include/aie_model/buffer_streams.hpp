// Streams that pop vectors from a buffer and push them to one, in a line or along a tensor's dimensions.
#pragma once

#include <array>

#include "iterators.hpp"

namespace aie {
namespace model {

template <class Iterator>
class input_stream {
 public:
  using vector_type = typename Iterator::value_type;
  AIEM_INLINE explicit input_stream(const typename vector_type::value_type *base) : at_(base) {}
  AIEM_INLINE vector_type pop() { return *at_++; }
  AIEM_INLINE input_stream &operator>>(vector_type &v) {
    v = pop();
    return *this;
  }

 private:
  Iterator at_;
};

template <class Iterator>
class output_stream {
 public:
  using vector_type = typename Iterator::value_type;
  AIEM_INLINE explicit output_stream(typename vector_type::value_type *base) : at_(base) {}
  AIEM_INLINE void push(const vector_type &v) { *at_++ = v; }
  AIEM_INLINE output_stream &operator<<(const vector_type &v) {
    push(v);
    return *this;
  }

 private:
  Iterator at_;
};

}  // namespace model

#define AIEM_BUFFER_STREAMS(name)                                                          \
  template <class T, unsigned Elems, aie_dm_resource = aie_dm_resource::none>              \
  using name##_input_buffer_stream = model::input_stream<name##_iterator<const T, Elems>>; \
  template <class T, unsigned Elems, aie_dm_resource = aie_dm_resource::none>              \
  using name##_output_buffer_stream = model::output_stream<name##_iterator<T, Elems>>;     \
  template <unsigned Elems, aie_dm_resource = aie_dm_resource::none, ElemBaseType T>       \
  AIEM_INLINE auto make_##name##_input_buffer_stream(const T *base) {                      \
    return name##_input_buffer_stream<T, Elems>(base);                                     \
  }                                                                                        \
  template <unsigned Elems, aie_dm_resource = aie_dm_resource::none, ElemBaseType T>       \
  AIEM_INLINE auto make_##name##_output_buffer_stream(T *base) {                           \
    return name##_output_buffer_stream<T, Elems>(base);                                    \
  }
AIEM_BUFFER_STREAMS(vector)
AIEM_BUFFER_STREAMS(unaligned_vector)
#undef AIEM_BUFFER_STREAMS

// `num` items that lie `step` apart.
struct tensor_dim {
  unsigned num;
  int step;
  tensor_dim() = default;
  explicit constexpr tensor_dim(unsigned num, int step) : num(num), step(step) {}
};

// The address unit's own form: num1 increments by inc1, then one by inc2, and so on.
struct dim_2d {
  unsigned num1;
  int inc1, inc2;
  dim_2d() = default;
  constexpr dim_2d(unsigned num1, int inc1, int inc2) : num1(num1), inc1(inc1), inc2(inc2) {}
};
struct dim_3d {
  unsigned num1;
  int inc1;
  unsigned num2;
  int inc2, inc3;
  dim_3d() = default;
  constexpr dim_3d(unsigned num1, int inc1, unsigned num2, int inc2, int inc3)
      : num1(num1), inc1(inc1), num2(num2), inc2(inc2), inc3(inc3) {}
};

namespace model {

// One address generator per level, with increments in bytes. A stream of an outer level pops streams of the
// next.
template <class T, unsigned Elems, size_t Levels>
struct tensor_levels {
  using type = T;
  using vector_type = vector<T, Elems>;
  static constexpr unsigned elems = Elems;
  std::array<dim_3d, Levels> levels_;
};

constexpr dim_3d as_level(const dim_3d &d, int unit) {
  return {d.num1, d.inc1 * unit, d.num2, d.inc2 * unit, d.inc3 * unit};
}
constexpr dim_3d as_level(const dim_2d &d, int unit) {
  return as_level(dim_3d(d.num1, d.inc1, 0, 0, d.inc2), unit);
}
constexpr dim_3d as_level(int step, int unit) { return as_level(dim_2d(0, 0, step), unit); }

// Dimensions are given outermost first, and go three to a level.
template <class T, unsigned Elems, size_t Rank>
constexpr auto group_dimensions(const std::array<tensor_dim, Rank> &dims, int unit) {
  tensor_levels<T, Elems, (Rank + 2) / 3> tensor{};
  for (size_t first = 0; first < Rank; first += 3) {
    auto dim = [&](size_t i) { return first + i < Rank ? dims[first + i] : tensor_dim(1, 0); };
    int inner = (dim(2).num - 1) * dim(2).step, middle = (dim(1).num - 1) * dim(1).step;
    dim_3d level(dim(2).num - 1, dim(2).step, dim(1).num - 1, dim(1).step - inner,
                 dim(0).step - middle - inner);
    tensor.levels_[first / 3] = as_level(level, unit);
  }
  return tensor;
}

template <class T, class Tensor, size_t Level = 0>
class tensor_stream {
  static constexpr bool innermost = Level + 1 == std::tuple_size_v<decltype(Tensor::levels_)>;

 public:
  using vector_type = typename Tensor::vector_type;
  AIEM_INLINE tensor_stream(T *at, const Tensor &tensor) : at_(at), tensor_(tensor) {}

  AIEM_INLINE auto pop() {
    if constexpr (innermost)
      return aie::load_v<Tensor::elems>(next());
    else
      return tensor_stream<T, Tensor, Level + 1>(next(), tensor_);
  }
  AIEM_INLINE void push(const vector_type &v)
    requires innermost
  {
    aie::store_v(next(), v);
  }
  AIEM_INLINE tensor_stream &operator>>(vector_type &v)
    requires innermost
  {
    v = pop();
    return *this;
  }
  AIEM_INLINE tensor_stream &operator<<(const vector_type &v)
    requires innermost
  {
    push(v);
    return *this;
  }
  AIEM_INLINE auto *data() const { return (typename pointee<T, Tensor::elems>::type *)at_; }
  AIEM_INLINE bool operator==(const tensor_stream &other) const { return at_ == other.at_; }

 private:
  // Returns the current address and moves on.
  AIEM_INLINE T *next() {
    const dim_3d &level = tensor_.levels_[Level];
    int increment = level.inc1;
    if (count1_++ == level.num1) {
      count1_ = 0;
      increment = level.inc2;
      if (count2_++ == level.num2) count2_ = 0, increment = level.inc3;
    }
    return std::exchange(at_, (T *)(uintptr_t(at_) + increment));
  }

  T *at_;
  Tensor tensor_;
  unsigned count1_ = 0, count2_ = 0;
};

}  // namespace model

// Steps count vectors, or bytes in the _bytes forms.
template <class T, unsigned Elems, class... Dims>
  requires(std::is_same_v<Dims, tensor_dim> && ...)
constexpr auto make_tensor_descriptor(Dims &&...dims) {
  return model::group_dimensions<T, Elems>(std::array{dims...}, vector<T, Elems>::bytes());
}
template <class T, unsigned Elems, class... Dims>
  requires(std::is_same_v<Dims, tensor_dim> && ...)
constexpr auto make_tensor_descriptor_bytes(Dims &&...dims) {
  return model::group_dimensions<T, Elems>(std::array{dims...}, 1);
}
template <class T, unsigned Elems, class... Levels>
constexpr model::tensor_levels<T, Elems, sizeof...(Levels)> make_tensor_descriptor_from_native(
    const Levels &...levels) {
  return {{model::as_level(levels, vector<T, Elems>::bytes())...}};
}
template <class T, unsigned Elems, class... Levels>
constexpr model::tensor_levels<T, Elems, sizeof...(Levels)> make_tensor_descriptor_from_native_bytes(
    const Levels &...levels) {
  return {{model::as_level(levels, 1)...}};
}

template <aie_dm_resource = aie_dm_resource::none, DecoratedElemBaseType T, class Tensor>
  requires std::is_same_v<std::remove_const_t<T>, typename Tensor::type>
AIEM_INLINE model::tensor_stream<T, Tensor> make_tensor_buffer_stream(T *base, const Tensor &tensor) {
  return {base, tensor};
}
template <aie_dm_resource = aie_dm_resource::none, ElemBaseType T, class Tensor>
AIEM_INLINE auto make_restrict_tensor_buffer_stream(T *base, const Tensor &tensor) {
  return make_tensor_buffer_stream(base, tensor);
}

}  // namespace aie
