// The instructions of kernels/lowering as an x86 CPU computes them, with every lane on. Only for capture.
#include <immintrin.h>
#include <stdint.h>

static __m256 load_halves(const uint16_t *halves) { return _mm256_cvtph_ps(_mm_loadu_si128((void *)halves)); }

// This rounds twice. It is a half-precision FMA only where the single-precision sum is exact.
void fma_f16x2(const uint16_t *a, const uint16_t *b, const uint16_t *c, uint16_t *d, int32_t relu) {
  for (int i = 0; i < 64; i += 8) {
    __m256 sum = _mm256_fmadd_ps(load_halves(a + i), load_halves(b + i), load_halves(c + i));
    if (relu) sum = _mm256_andnot_ps(_mm256_cmp_ps(sum, _mm256_setzero_ps(), _CMP_LE_OQ), sum);
    _mm_storeu_si128((void *)(d + i), _mm256_cvtps_ph(sum, _MM_FROUND_TO_NEAREST_INT));
  }
}

void mma_u8s8(const int32_t *a, const int32_t *b, int32_t *d) {
  __m256i columns = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
  for (int row = 0; row < 8; row++) {
    __m256i sums = _mm256_loadu_si256((void *)(d + 8 * row));
    for (int k = 0; k < 4; k++)
      sums = _mm256_dpbusd_avx_epi32(sums, _mm256_set1_epi32(a[4 * row + k]),
                                     _mm256_i32gather_epi32(b + k, columns, 4));
    _mm256_storeu_si256((void *)(d + 8 * row), sums);
  }
}

void mma_f16(const uint16_t *a, const uint16_t *b, float *d) {
  for (int row = 0; row < 8; row++)
    for (int column = 0; column < 8; column++) {
      __m128 left = _mm_cvtph_ps(_mm_loadl_epi64((void *)(a + 4 * row)));
      __m128 right = _mm_cvtph_ps(_mm_loadl_epi64((void *)(b + 4 * column)));
      float *sum = d + 8 * row + column;
      _mm_store_ss(sum, _mm_add_ss(_mm_load_ss(sum), _mm_dp_ps(left, right, 0xf1)));
    }
}

void load_8x8(const uint16_t *memory, const int32_t *starts, uint16_t *d, int32_t transposed) {
  __m128i rows[8], mixed[8];
  for (int row = 0; row < 8; row++) rows[row] = _mm_loadu_si128((void *)(memory + starts[row]));
  // Three perfect shuffles transpose an 8 x 8 matrix.
  for (int round = 0; transposed && round < 3; round++) {
    for (int i = 0; i < 4; i++) {
      mixed[2 * i] = _mm_unpacklo_epi16(rows[i], rows[i + 4]);
      mixed[2 * i + 1] = _mm_unpackhi_epi16(rows[i], rows[i + 4]);
    }
    for (int i = 0; i < 8; i++) rows[i] = mixed[i];
  }
  for (int row = 0; row < 8; row++) _mm_storeu_si128((void *)(d + 8 * row), rows[row]);
}
