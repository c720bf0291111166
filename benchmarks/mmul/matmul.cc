// One matrix product, as a plain loop on rows and with aie::mmul on tiles. Each repeats its work `repeats`
// times.
#include <aie_api/aie.hpp>

template <class In, class Out>
static void scalar_matmul(const In *a, const In *b, Out *c, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      Out sum = 0;
      for (int k = 0; k < n; k++) sum += Out(a[i * n + k]) * Out(b[k * n + j]);
      c[i * n + j] = sum;
    }
}

// Tiles are row-major, and so is their order.
template <unsigned M, unsigned K, unsigned N, class In, class Out>
static void tiled_matmul(const In *a, const In *b, Out *c, int n) {
  for (unsigned i = 0; i < n / M; i++)
    for (unsigned j = 0; j < n / N; j++) {
      aie::mmul<M, K, N, In> sum;
      for (unsigned k = 0; k < n / K; k++)
        sum.mac(aie::load_v<M * K>(a + (i * (n / K) + k) * M * K),
                aie::load_v<K * N>(b + (k * (n / N) + j) * K * N));
      aie::store_v(c + (i * (n / N) + j) * M * N, sum.template to_vector<Out>());
    }
}

#define ENTRY(name, In, Out, ...)                                          \
  extern "C" void name(In *a, In *b, Out *c, int32_t n, int32_t repeats) { \
    for (int32_t r = 0; r < repeats; r++) {                                \
      __VA_ARGS__(a, b, c, n);                                             \
      asm volatile("" ::: "memory");                                       \
    }                                                                      \
  }

ENTRY(scalar_int8, int8, int32, scalar_matmul)
ENTRY(mmul_int8, int8, int32, tiled_matmul<4, 8, 8>)
ENTRY(scalar_bfloat16, bfloat16, float, scalar_matmul)
ENTRY(mmul_bfloat16, bfloat16, float, tiled_matmul<4, 8, 4>)
