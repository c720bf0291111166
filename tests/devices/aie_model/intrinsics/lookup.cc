#include <aie_api/aie.hpp>

template <class Key, class Value, aie::lut_oor_policy Policy = aie::lut_oor_policy::saturate, class... Bias>
void look(const void *ab, const void *cd, const int16 *x, int32 *y, int step, Bias... bias) {
  aie::lut<4, Value> table(32, ab, cd);
  aie::parallel_lookup<Key, decltype(table), Policy> lookup(table, step, bias...);
  auto values = lookup.fetch(aie::load_v<16>((const Key *)x));
  for (int i = 0; i < 16; i++) y[i] = values[i];
}

template <class Input, class Value>
void approximate(const void *ab, const void *cd, const int16 *x, int64_t *y) {
  aie::lut<4, Value> table(16, ab, cd);
  aie::linear_approx<Input, decltype(table)> line(table, 5, 2, 3);
  auto sums = line.compute(aie::load_v<16>((const Input *)x)).to_native();
  for (int i = 0; i < 16; i++) y[i] = sums[i];
}

extern "C" {

void fetch(const uint8 *ab, const uint8 *cd, const int16 *x, int32 *y, int step) {
  constexpr auto truncate = aie::lut_oor_policy::truncate;
  look<int16, int16>(ab, cd, x, y, step, 16);
  look<int16, int32, truncate>(ab, cd, x, y + 16, step, 8);
  look<uint16, uint16>(ab, cd, x, y + 32, step);
  look<uint16, int8, truncate>(ab, cd, x, y + 48, step);
  look<int8, int32>(ab, cd, x, y + 64, step);
}

void interpolate(const uint8 *ab, const uint8 *cd, const int16 *x, int64_t *y, int saturate) {
  set_satmode(saturate);
  approximate<int8, int8>(ab, cd, x, y);
  approximate<int16, int16>(ab, cd, x, y + 16);
  approximate<int16, int32>(ab, cd, x, y + 32);
}

void interpolate_floats(const float *ab, const float *cd, const bfloat16 *x, float *y) {
  aie::lut<4, float, bfloat16> table(16, ab, cd);
  aie::linear_approx<bfloat16, decltype(table)> line(table, -1, 8);
  aie::store_v(y, line.compute(aie::load_v<16>(x)).to_vector<float>());
}

void gather(const uint8 *ab, const uint8 *cd, const int32 *x, int32 *y) {
  v32int16 low, high;
  load_lut_2x_int16(ab, cd, aie::load_v<16>(x), low, high);
  *(v32int16 *)y = shuffle(low, high, T32_16x2_lo);
}
}
