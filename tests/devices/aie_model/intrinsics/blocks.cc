#include <aie_api/aie.hpp>

extern "C" {

void convert(const float *x, bfp16ebs8 *y) {
  aie::block_vector_output_buffer_stream<bfp16ebs8, 64> out(y);
  out << aie::accum<accfloat, 64>(aie::load_v<64>(x)).to_vector<bfp16ebs8>();
  out.push(to_v64bfp16ebs8(aie::accum<accfloat, 64>(aie::load_v<64>(x + 64))));
}

void multiply(const bfp16ebs8 *a, const bfp16ebs8 *b, float *y) {
  aie::block_vector_input_buffer_stream<bfp16ebs8, 64> left(a), right(b);
  left.seek(1);
  auto a1 = left.pop_seek(-2), a0 = left.pop(), b0 = right.pop(), b1 = right.pop();
  aie::mmul<8, 8, 8, bfp16ebs8, bfp16ebs8> c;
  c.mul(a0, b0);
  aie::accum<accfloat, 64> sum = msc_8x8_8x8T(a1, b1, c);
  aie::store_v(y, aie::accum<accfloat, 64>(a1).to_vector<float>());
  aie::store_v(y + 64, c.to_vector<float>());
  aie::store_v(y + 128, sum.to_vector<float>());
}
}
