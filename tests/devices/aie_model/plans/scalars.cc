// Ordinary code that the chip's compiler takes, and that a host's compiler or C library trips over.
#include <cstdlib>
#include <cmath>

#include <adf.h>
#include <aie_api/aie_adf.hpp>
#include <aie_api/aie.hpp>
#ifdef __AIE2__
#include <aiev2intrin.h>
#else
#include <aie2pintrin.h>
#endif

static const float gamma = 2, y0 = 3, y1 = 4, j0 = 5, yn = 6;
static int index = 7, random = 8;
static float lerp(float a, float b, float) { return a + b; }
static float select(float a) { return a; }

#define RELU(value) ((value) > 0 ? (value) : 0)

// x is {-1.5, 2.5, ...}, and nothing here needs rounding.
extern "C" void ordinary(bfloat16 *x, float *out) {
  const bfloat16 a = x[0], b = x[1];
  auto halves = aie::load_v<16>(x);
  auto floats = aie::broadcast<float, 16>(0.75f);
  static_assert(std::is_same_v<decltype(a * b + 1), bfloat16> && std::is_same_v<decltype(a * 2.0f), float> &&
                std::is_same_v<decltype(halves[0] - halves[1]), bfloat16> && std::is_same_v<__bf16, bfloat16>);

  *out++ = select(lerp(gamma + y0 + y1, j0 + yn + index + random, 0));
  *out++ = abs(float(a));
  *out++ = std::max(a * b, a - b);
  *out++ = aie::add(halves, b / 2)[0];
  *out++ = a > 0 ? a : 0.1f;
  *out++ = a < 0
               ? (b < 0 ? 1 : std::min<int>(2, 3))
               : b;
  *out++ = RELU(a) + RELU(b);

  bfloat16 lane = floats[3];
  halves.set(floats[0], 2);
  *out++ = lane++ + halves[2];
  *out++ = --lane;

  volatile bfloat16 kept[2] = {a, 0};
  kept[1] = kept[0];
  kept[1] += 4;
  lane = kept[1];
  *out++ = kept[0] * lane;
}

// The product is a bfloat16, so it is rounded before it is widened.
extern "C" void product(bfloat16 *x, float *out) { *out = x[0] * x[1]; }
