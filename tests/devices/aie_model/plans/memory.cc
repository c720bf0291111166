#include <aie_api/utils.hpp>

#include "carrier.hpp"

// x counts up from 0, so every lane shows where it was loaded from.
extern "C" void addresses(int32_t *x, int32_t *out) {
  Results<int32_t> results(out, 512);
  auto first = [&](const aie::vector<int32, 8> &v) { results << v[0]; };

  first(aie::load_unaligned_v<8>(x + 3));
  first(aie::load_floor_v<8>(x + 21));
  first(aie::load_floor_bytes_v<8>(x + 31, 64));

  auto line = aie::cbegin_restrict_vector<8>(x);
  first(*line++), first(line[2]), line += 4, first(*--line), results << line->get(1);
  auto unaligned = aie::begin_unaligned_vector<8>(x + 1);
  first(*++unaligned), first(aie::add(*unaligned, *unaligned));

  auto ring = aie::begin_vector_circular<8, 24>(x);
  for (int i = 0; i < 4; i++) first(*ring++);
  auto scalars = aie::cbegin_random_circular(x + 10, 5);
  results << *(scalars - 1) << scalars[7] << *(scalars += 3);
  auto pattern = aie::begin_pattern<2>(x, 5, -1);
  for (int i = 0; i < 4; i++) results << *pattern++;

  auto stream = aie::make_unaligned_vector_input_buffer_stream<8>(x + 2);
  first(stream.pop()), first(stream.pop());

  using dim = aie::tensor_dim;
  auto outer = aie::make_tensor_buffer_stream(
      x, aie::make_tensor_descriptor<int32, 8>(dim(2, 1), dim(2, 0), dim(3, 8), dim(2, 2)));
  for (int i = 0; i < 12; i++) {
    auto inner = outer.pop();
    first(inner.pop()), first(inner.pop());
  }
  auto native = aie::make_tensor_buffer_stream(
      x, aie::make_tensor_descriptor_from_native<int32, 8>(aie::dim_2d(2, 2, -3)));
  for (int i = 0; i < 4; i++) first(native.pop());

  aie::unroll_for<int, 5, -2, -3>([&](auto i) { results << std::integral_constant<int, i>::value; });
  aie::unroll_times_2d<2, 2>([&](unsigned row, unsigned column) { results << 10 * row + column; });
  aie::pipelined_loops<3, aie::LoopOptions{.peel_front = 1}, aie::LoopOptions{.peel_back = 1}>(
      3, [&](unsigned i) { results << 100 + i; }, [&](unsigned i) { results << 200 + i; });
  aie::circular_index<3> index;
  for (int i = 0; i < 4; i++) results << index++;

  auto sink = aie::make_vector_output_buffer_stream<8>(out + 256);
  sink << *line << *ring;
  *aie::begin_unaligned_vector<8>(out + 301) = *line;
  aie::store_floor_v(out + 325, *ring);
}

extern "C" void dialect(int8 *restrict x, int8 __aie_dm_resource_a *restrict y) {
  event0();
  alignas(chess_alignof(v64int8)) static v64int8 chess_storage(DM_bankA) copy[2];
  _Pragma("clang loop min_iteration_count(2)") for (int i = 0; i < 2; i++) chess_prepare_for_pipelining
  chess_loop_range(2, ) {
    copy[i] = ((v64int8 *)x)[i];
  }
#pragma clang loop min_iteration_count(2) max_iteration_count(2)
  for (int i = 0; i < 2; i++) aie::store_v(y + 64 * i, aie::vector(chess_copy(copy[i])));
  static_assert(sizeof(v128int4) == 64 && sizeof(aie::vector<int4, 128>) == 64 && sizeof(v16acc64) == 128);
  static_assert(std::numeric_limits<bfloat16>::lowest() < -3e38f && bfloat16(0.1f) == 0.10009765625f);
  event1();
}
