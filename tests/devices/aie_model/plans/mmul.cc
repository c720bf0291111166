#include "carrier.hpp"

// Each instance answers only to its own types and shape. The second product starts from the first.
template <unsigned M, unsigned K, unsigned N, class A, class B, class Carrier>
void multiply(Carrier *x, Carrier *y, Carrier *out, int type, int other, int tile) {
  if (type != code_of<A> || other != code_of<B> || tile != M * 10000 + K * 100 + N) return;
  auto c = aie::mmul_fn<M, K, N>(gather<A, M * K>(x), gather<B, K * N>(y));
  decltype(c) next(c.to_accum());
  next.mac(gather<A, M * K>(x + 256), gather<B, K * N>(y + 256));
  Results<Carrier>(out, 129) << c.to_accum() << next.to_accum() << c.to_accum().accum_bits();
}

#define SHAPE(M, K, N, A, B) multiply<M, K, N, A, B>(x, y, out, type, other, tile);

extern "C" void integers(int64_t *x, int64_t *y, int64_t *out, int type, int other, int tile) {
  SHAPE(2, 8, 8, int8, int8) SHAPE(4, 8, 8, uint8, int8) SHAPE(8, 8, 8, uint8, uint8) SHAPE(4, 4, 8, int16, int8)
  SHAPE(4, 4, 8, int8, int16) SHAPE(4, 2, 8, int16, uint16) SHAPE(4, 4, 8, int16, int16) SHAPE(4, 4, 8, int32, int16)
  SHAPE(4, 4, 4, int32, int32)
#ifdef __AIE2__
  SHAPE(4, 16, 8, int8, int4) SHAPE(4, 8, 4, int16, int8) SHAPE(4, 4, 4, int16, int32)
#else
  SHAPE(4, 16, 16, int8, uint4) SHAPE(4, 8, 8, int16, int8) SHAPE(8, 2, 8, int8, int16)
#endif
}

extern "C" void floats(float *x, float *y, float *out, int type, int other, int tile) {
  SHAPE(4, 8, 4, bfloat16, bfloat16) SHAPE(8, 8, 8, bfloat16, bfloat16) SHAPE(8, 1, 8, bfloat16, bfloat16)
}
