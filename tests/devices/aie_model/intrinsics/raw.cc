// Each entry writes the lanes of many intrinsics end to end. raw.py lists them in the same order.
#include <aie_api/aie.hpp>

template <class Raw>
Raw load(const void *bytes) {
  return *(const Raw *)bytes;
}

template <class Carrier>
struct Results {
  Carrier *at;

  Results(Carrier *out, unsigned size) : at(out) { std::fill_n(out, size, 0); }
  Results &operator<<(Carrier value) { return *at++ = value, *this; }
  template <class T, unsigned N>
  __attribute__((noinline)) Results &operator<<(const aie_raw<T, N> &v) {
    for (unsigned i = 0; i < N; i++) *at++ = v[i];
    return *this;
  }
};

template <class Raw, class Bits>
void compute(const void *x, int64_t *y) {
  const Raw a = load<Raw>(x), b = load<Raw>((const char *)x + 64);
  Results out(y, 2048);
  Bits cmp;
  out << add(a, b) << sub(a, b) << neg(a) << abs(a) << max(a, b) << min(a, b) << maxdiff(a, b);
  out << band(a, b) << bor(a, b) << bxor(a, b) << bneg(a) << sel(a, b, 0x1235) << addsub(a, b, 0x1235);
  out << max(a, b, false) << min(a, b, true) << (a + b) << (3 * a - (b >> 2)) << (~a & b);
  out << lt(a, b) << le(a, b) << gt(a, b) << ge(a, b) << eq(a, b) << ltz(a) << gtz(a) << eqz(a)
      << lt(a, b, false);
  out << max_lt(a, b, cmp) << cmp << min_ge(a, b, false, cmp) << cmp << sub_lt(a, b, cmp) << cmp;
  out << abs_gtz(a, cmp) << cmp;
}

extern "C" {

void lanewise(const uint8 *x, int64_t *y, int bits) {
  if (bits == -8) compute<v64int8, unsigned long long>(x, y);
  if (bits == 16) compute<v32uint16, unsigned>(x, y);
  if (bits == -32) compute<v16int32, unsigned>(x, y);
}

void shuffles(const uint8 *x, uint8 *y, int which) {
  const unsigned modes[] = {T8_64x2_lo,  T16_32x2_hi,  T32_2x16_lo,   T64_2x8_hi,
                            T128_4x2_lo, T256_2x2_hi,  T512_1x2_hi,   T16_16x4_hi,
                            T32_4x8_lo,  T8_8x8,       T16_4x8,       T16_4x2,
                            T8_4x8,      T16_1x2_flip, INTLV_hi_8o16, DINTLV_lo_32o64};
  *(v64uint8 *)y = shuffle(load<v64uint8>(x), load<v64uint8>(x + 64), modes[which]);
}

void moves(const int16 *x, int64_t *y) {
  v32int16 a = load<v32int16>(x);
  aie::vector<int16, 32> b = aie::load_v<32>(x + 32);
  Results out(y, 1024);
  out << shift_bytes(a, b, 6) << shift(a, b, 31) << shiftl_elem(a, 7) << shiftr_elem(a, 7);
  out << extract_v16int16(a, 1) << extract_v2int16(b, 3) << extract_elem(a, 5) << ext_elem(b, 31, 1);
  out << upd_elem(a, 2, 9) << insert(a, 4, short(9)) << insert(a, 1, extract_v8int16(b, 3));
  out << ::concat(a, b) << extract_v16int16(set_v64int16(2, extract_v16int16(a, 0)), 2);
  out << broadcast_s16(-3) << broadcast_to_v32int16(extract_v2int16(a, 1)) << broadcast_elem(b, 9);
  out << broadcast_one_to_v32int16() << broadcast_zero_to_v16acc64() << v8int32{1, 2} << v16int32(b);
  out << clb(x[0] | 1) << clb(0x00ffu) << population_count(0x1235);
}

void widths(const int16 *x, int64_t *y, int shift) {
  v32int16 a = load<v32int16>(x);
  v32acc32 narrow = sups(a, 5);
  v16acc64 wide = lups(extract_v16int16(a, 0), 20);
  Results out(y, 1024);
  set_rnd(rnd_pos_inf);
  set_sat();
  out << narrow << wide << ups_to_v32acc32(a, 1, 0) << ssrs(narrow, shift) << ussrs(narrow, shift);
  out << lsrs(narrow, shift) << ulsrs(wide, shift) << lsrs(wide, shift, 0)
      << srs_to_v16int16(wide, shift + 10);
  out << ssrs_conf(narrow, shift, 0, rnd_ceil) << get_rnd() << get_sat() << pack(a) << unpack(pack(a), false);
}

void products(const int8 *x, int64_t *y) {
  v64int8 a = load<v64int8>(x), b = load<v64int8>(x + 64);
  v32int16 c = load<v32int16>(x + 128), d = load<v32int16>(x + 192);
  Results out(y, 1024);
#if __AIE_ARCH__ == 20
#define MATRIX(operation, ...) operation##_4x8_8x8##__VA_ARGS__
  auto first = mul_conv_32x8(a, b), second = mul_elem_32_2(a, b), third = mul_conv_4x4_8ch(a, b);
#else
#define MATRIX(operation, ...) operation##_8x8_8x8##__VA_ARGS__
  auto first = mul_conv_64x8(concat(a, b), b), second = mul_elem_64(a, b),
       third = mul_conv_8x8_8ch(concat(a, b), b);
#endif
  out << first << second << third << MATRIX(mul)(a, b) << MATRIX(negmul)(a, 0, b, 1)
      << MATRIX(mac)(a, b, first);
  out << MATRIX(msc)(a, b, first) << MATRIX(negmsc)(a, b, first) << MATRIX(submac)(a, b, first, second);
  out << MATRIX(mac, _conf)(a, b, first, 1, 0, 1, 0) << MATRIX(mac, _conf)(a, b, second, 0, 1, 0, 1);
  out << add(first, second) << sub_conf(first, second, 0, 0, 1, 0) << mul_elem_32(c, d);
#if __AIE_ARCH__ == 20
  out << mul_elem_16_2(v16int32(c), broadcast_zero_s32(), v16int32(d), undef_v16int32());
#endif
}

void floats(const bfloat16 *x, float *y) {
  v32bfloat16 a = load<v32bfloat16>(x), b = load<v32bfloat16>(x + 32);
  v16bfloat16 half = extract_v16bfloat16(a, 0);
  Results out(y, 256);
  set_rnd(rnd_conv_even);
#if __AIE_ARCH__ == 20
  v16accfloat sum = mac_elem_16_2(a, b, ups(half));
#else
  v16accfloat sum = extract_v16accfloat(mac_elem_32(a, b, ups_to_v32accfloat(a)), 0);
#endif
  out << sum << to_v16bfloat16(sum) << max(a, b) << abs(a) << bfloat16_to_int(half, 1) << (lt(a, b) & 0xffff);
}

void walks(const int16 *x, int16 *y) {
  dims_2d_t two = dims_2d_from_steps(4, 8, 1);
  dims_3d_t three = dims_3d_from_steps(2, 16, 3, 4, 2);
  const int16 *p = x, *q = x;
  for (int i = 0; i < 12; i++, p = add_2d_ptr(p, two), q = add_3d_byte(q, three)) y[i] = *p, y[12 + i] = *q;
}

void put(const int32 *x) {
  put_mcd(lups(load<v16int32>(x), 0));
  put_mcd(undef_v16int32(), 0);
  put_mcd(load<v16int32>(x + 16));
}

void get(int32 *y) {
  clr_sat();
  *(v16int32 *)y = lsrs(get_scd_v16acc64(), 0);
  *(v16int32 *)(y + 16) = get_scd_v16int32();
}

// Each of the first five does what the chip would get silently wrong.
void flawed(const int32 *x, int32 *y, int which) {
  v16int32 a = load<v16int32>(x + (which == 0));
  if (which == 1) a = shift_bytes(a, a, 128);
  if (which == 2) a = insert(undef_v16int32(), 0, extract_v8int32(a, 0));
  if (which == 3) a = upd_elem(a, 16 + which, a[3]);
  if (which == 4) a = get_scd_v16int32();
  *(v16int32 *)y = a;
}
}
