#include <aie_api/aie.hpp>
#include <stdint.h>

// y = (a * b + c * d) / 2^shift, ties to even, saturated. n is a multiple of 32.
extern "C" void dot2(int16_t *__restrict a, int16_t *__restrict b, int16_t *__restrict c,
                     int16_t *__restrict d, int16_t *__restrict y, int32_t shift, int32_t n) {
  aie::set_rounding(aie::rounding_mode::conv_even);
  aie::set_saturation(aie::saturation_mode::saturate);
  for (int32_t i = 0; i < n; i += 32) {
    aie::accum<acc32, 32> sum = aie::mul(aie::load_v<32>(a + i), aie::load_v<32>(b + i));
    sum = aie::mac(sum, aie::load_v<32>(c + i), aie::load_v<32>(d + i));
    aie::store_v(y + i, sum.to_vector<int16_t>(shift));
  }
}
