// load_lut_*: the gathers behind lookup tables.
#pragma once

#include "../lookup.hpp"
#include "binding.hpp"

namespace aie::model::raw {

// Each of eight offsets fills 64 bits, of which those above the entry are undefined.
template <class Entry, class V, class Offsets>
AIEM_INLINE void gather(const table &from, const Offsets &offsets, unsigned first, V &out) {
  auto words = filled<vector<uint8, 64>>(runner_poison());
  for (unsigned i = 0; i < 8; i++) {
    Entry entry = from.read<Entry>(first + i, int(lane(offsets, first + i)));
    __builtin_memcpy(words.lanes_ + 8 * i, &entry, sizeof entry);
  }
  out = V(words);
}

}  // namespace aie::model::raw

#define AIEM_LOAD_LUT(name, Entry)                                                                    \
  template <class Offsets, class V>                                                                   \
  AIEM_INLINE void load_lut_##name(const void *ab, const void *cd, const Offsets &offsets, V &low) {  \
    aie::model::raw::gather<Entry>({ab, cd}, aie::model::raw::lift(offsets), 0, low);                 \
  }                                                                                                   \
  template <class Offsets, class V>                                                                   \
  AIEM_INLINE void load_lut_2x_##name(const void *ab, const void *cd, const Offsets &offsets, V &low, \
                                      V &high) {                                                      \
    auto lanes = aie::model::raw::lift(offsets);                                                      \
    aie::model::raw::gather<Entry>({ab, cd}, lanes, 0, low);                                          \
    aie::model::raw::gather<Entry>({ab, cd}, lanes, 8, high);                                         \
  }
AIEM_LOAD_LUT(int8, uint16_t)
AIEM_LOAD_LUT(int16, uint32_t)
AIEM_LOAD_LUT(int32, uint64_t)
AIEM_LOAD_LUT(float, uint64_t)
#undef AIEM_LOAD_LUT
