// aie::mask: bit i belongs to lane i.
#pragma once

#include "lanes.hpp"

namespace aie {

template <unsigned Elems>
class mask {
  static constexpr unsigned word_count = (Elems + 31) / 32;
  static constexpr uint32_t last_word = Elems % 32 ? (1u << Elems % 32) - 1 : ~0u;

 public:
  static constexpr unsigned size() { return Elems; }

  constexpr explicit mask(bool set = false) {
    for (uint32_t &word : words_) word = set ? ~0u : 0;
    words_[word_count - 1] &= last_word;
  }
  template <class... Words>
  constexpr explicit mask(unsigned first, Words &&...rest) : words_{first, uint32_t(rest)...} {
    static_assert(sizeof...(rest) + 1 == word_count, "aie::mask: give one word for every 32 lanes");
    words_[word_count - 1] &= last_word;
  }
  template <class... Words>
  static constexpr mask from_uint32(unsigned first, Words &&...rest) {
    return mask(first, rest...);
  }
  template <class... Words>
  static constexpr mask from_uint64(uint64_t first, Words &&...rest) {
    static_assert((sizeof...(rest) + 1) * 64 == Elems, "aie::mask: give one word for every 64 lanes");
    const uint64_t wide[] = {first, uint64_t(rest)...};
    mask out;
    for (unsigned w = 0; w < word_count; w++) out.words_[w] = wide[w / 2] >> (w % 2 * 32);
    return out;
  }
  template <unsigned E, unsigned... Es>
    requires(((E == Es) && ...) && E * (sizeof...(Es) + 1) == Elems)
  static constexpr mask from_masks(const mask<E> &first, const mask<Es> &...rest) {
    mask out;
    unsigned index = 0;
    out.insert(index, first);
    (out.insert(++index, rest), ...);
    return out;
  }

  constexpr unsigned to_uint32(unsigned index) const { return words_[index]; }
  constexpr unsigned to_uint32() const
    requires(Elems <= 32)
  {
    return words_[0];
  }
  constexpr uint64_t to_uint64(unsigned index) const {
    return words_[2 * index] | uint64_t(words_[2 * index + 1]) << 32;
  }
  constexpr uint64_t to_uint64() const
    requires(Elems == 64)
  {
    return to_uint64(0);
  }

  constexpr bool test(unsigned i) const { return words_[i / 32] >> i % 32 & 1; }
  constexpr void set(unsigned i) { words_[i / 32] |= 1u << i % 32; }
  constexpr void clear(unsigned i) { words_[i / 32] &= ~(1u << i % 32); }

  constexpr unsigned count() const {
    unsigned total = 0;
    for (uint32_t word : words_) total += __builtin_popcount(word);
    return total;
  }
  constexpr unsigned clz() const {
    unsigned zeros = 0;
    while (zeros < Elems && !test(Elems - 1 - zeros)) zeros++;
    return zeros;
  }
  constexpr bool empty() const { return count() == 0; }
  constexpr bool full() const { return count() == Elems; }

  template <unsigned ElemsOut>
    requires(ElemsOut <= Elems)
  constexpr mask<ElemsOut> extract(unsigned index) const {
    mask<ElemsOut> out;
    for (unsigned i = 0; i < ElemsOut; i++)
      if (test(index * ElemsOut + i)) out.set(i);
    return out;
  }
  template <unsigned ElemsOut>
  constexpr mask<ElemsOut> get_submask(unsigned index) const {
    return extract<ElemsOut>(index);
  }
  template <unsigned ElemsIn>
    requires(ElemsIn <= Elems)
  constexpr mask &insert(unsigned index, const mask<ElemsIn> &part) {
    for (unsigned i = 0; i < ElemsIn; i++)
      part.test(i) ? set(index * ElemsIn + i) : clear(index * ElemsIn + i);
    return *this;
  }

  constexpr bool operator==(const mask &) const = default;
  constexpr mask &operator&=(const mask &other) {
    for (unsigned w = 0; w < word_count; w++) words_[w] &= other.words_[w];
    return *this;
  }
  constexpr mask &operator|=(const mask &other) {
    for (unsigned w = 0; w < word_count; w++) words_[w] |= other.words_[w];
    return *this;
  }
  constexpr mask operator&(mask other) const { return other &= *this; }
  constexpr mask operator|(mask other) const { return other |= *this; }
  constexpr mask operator~() const {
    mask out(true);
    for (unsigned w = 0; w < word_count; w++) out.words_[w] ^= words_[w];
    return out;
  }
  constexpr mask operator<<(unsigned shift) const {
    mask out;
    for (unsigned i = shift; i < Elems; i++)
      if (test(i - shift)) out.set(i);
    return out;
  }
  constexpr mask operator>>(unsigned shift) const {
    mask out;
    for (unsigned i = shift; i < Elems; i++)
      if (test(i)) out.set(i - shift);
    return out;
  }
  constexpr mask &operator<<=(unsigned shift) { return *this = *this << shift; }
  constexpr mask &operator>>=(unsigned shift) { return *this = *this >> shift; }

  uint32_t words_[word_count] = {};
};

namespace model {

// The mask whose bit i is f(i).
template <unsigned N, class F>
AIEM_LOOP mask<N> generate_mask(F f) {
  mask<N> out;
  for (unsigned w = 0; w < (N + 31) / 32; w++) {
    uint32_t word = 0;
    for (unsigned i = 0; i < (N < 32 ? N : 32); i++) word |= uint32_t(f(w * 32 + i)) << i;
    out.words_[w] = word;
  }
  return out;
}

}  // namespace model
}  // namespace aie
