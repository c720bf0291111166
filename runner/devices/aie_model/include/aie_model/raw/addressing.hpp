// Pointer steps through two and three dimensions. A size is the number of steps before the count starts
// again.
#pragma once

#include "../scalars.hpp"

using addr_t = int;

template <class T>
AIEM_INLINE T *byte_incr(T *pointer, int bytes) {
  return (T *)((const volatile char *)pointer + bytes);
}

namespace aie::model::raw {

AIEM_INLINE int next_step(int outer, int size, addr_t &count, int inner) {
  bool wraps = count >= size;
  count = wraps ? 0 : count + 1;
  return wraps ? outer : inner;
}

AIEM_INLINE int next_step(int outer, int size1, addr_t &count1, int inc1, int size2, addr_t &count2,
                          int inc2) {
  return next_step(count1 >= size1 ? next_step(outer, size2, count2, inc2) : 0, size1, count1, inc1);
}

}  // namespace aie::model::raw

struct dims_2d_t {
  unsigned num1;
  int inc1, inc2;
  addr_t count1;

  dims_2d_t(unsigned size1, int inc1, int inc2, addr_t count1 = 0)
      : num1(size1), inc1(inc1), inc2(inc2), count1(count1) {}
  AIEM_INLINE int next_step() { return aie::model::raw::next_step(inc2, num1, count1, inc1); }
};

struct dims_3d_t {
  unsigned num1;
  int inc1;
  unsigned num2;
  int inc2, inc3;
  addr_t count1, count2;

  dims_3d_t(unsigned size1, int inc1, unsigned size2, int inc2, int inc3, addr_t count1 = 0,
            addr_t count2 = 0)
      : num1(size1), inc1(inc1), num2(size2), inc2(inc2), inc3(inc3), count1(count1), count2(count2) {}
  AIEM_INLINE int next_step() {
    return aie::model::raw::next_step(inc3, num1, count1, inc1, num2, count2, inc2);
  }
};

// Here a size counts positions, and a step is the stride of its dimension.
inline dims_2d_t dims_2d_from_steps(unsigned size1, int step1, int step2, addr_t count1 = 0) {
  int row = (size1 - 1) * step1;
  return {size1 - 1, step1, step2 - row, count1};
}
inline dims_3d_t dims_3d_from_steps(unsigned size1, int step1, unsigned size2, int step2, int step3,
                                    addr_t count1 = 0, addr_t count2 = 0) {
  int row = (size1 - 1) * step1, plane = (size2 - 1) * step2 + row;
  return {size1 - 1, step1, size2 - 1, step2 - row, step3 - plane, count1, count2};
}

#define AIEM_POINTER_STEPS(suffix, unit)                                                                  \
  template <class T>                                                                                      \
  AIEM_INLINE T *add_2d_##suffix(T *pointer, int outer, int size1, addr_t &count1, int inc1) {            \
    return byte_incr(pointer, unit * aie::model::raw::next_step(outer, size1, count1, inc1));             \
  }                                                                                                       \
  template <class T>                                                                                      \
  AIEM_INLINE T *add_3d_##suffix(T *pointer, int outer, int size1, addr_t &count1, int inc1, int size2,   \
                                 addr_t &count2, int inc2) {                                              \
    return byte_incr(pointer,                                                                             \
                     unit * aie::model::raw::next_step(outer, size1, count1, inc1, size2, count2, inc2)); \
  }                                                                                                       \
  template <class T>                                                                                      \
  AIEM_INLINE T *add_2d_##suffix(T *pointer, dims_2d_t &dims) {                                           \
    return byte_incr(pointer, unit * dims.next_step());                                                   \
  }                                                                                                       \
  template <class T>                                                                                      \
  AIEM_INLINE T *add_3d_##suffix(T *pointer, dims_3d_t &dims) {                                           \
    return byte_incr(pointer, unit * dims.next_step());                                                   \
  }
AIEM_POINTER_STEPS(byte, 1)
AIEM_POINTER_STEPS(ptr, int(sizeof(T)))
#undef AIEM_POINTER_STEPS
