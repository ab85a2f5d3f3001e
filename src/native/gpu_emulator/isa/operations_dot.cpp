// Dot products within a lane.
#include <algorithm>
#include <limits>

#include "isa/operations.h"
#include "isa/small_floats.h"

namespace emulator {
namespace {

using enum Format;

template <int bits, bool is_signed>
i32 element(u32 word, int index) {
  u32 on_top = word << (32 - bits * (index + 1));
  return is_signed ? i32(on_top) >> (32 - bits) : i32(on_top >> (32 - bits));
}

template <class Sum, int bits, bool a_signed, bool b_signed>
Sum dot(u32 a, u32 b) {
  Sum sum = 0;
#pragma GCC unroll 8
  for (int i = 0; i < 32 / bits; i++) sum += Sum{element<bits, a_signed>(a, i)} * element<bits, b_signed>(b, i);
  return sum;
}

template <class Result, int bits, bool a_signed, bool b_signed>
void define_integer(const char* names, const char* saturating_names) {
  define(names, [](u32 a, u32 b, i32 c) { return dot<i32, bits, a_signed, b_signed>(a, b) + c; }, {B32, B32, B32, B32});
  define(
      saturating_names,
      [](u32 a, u32 b, Result c) {
        using Limits = std::numeric_limits<Result>;
        using Sum = std::conditional_t<bits == 16, i64, i32>;
        return Result(std::clamp<i64>(dot<Sum, bits, a_signed, b_signed>(a, b) + i64{c}, Limits::min(), Limits::max()));
      },
      {B32, B32, B32, B32});
}

}  // namespace

void define_dot_products() {
  auto halves = [](u32 a, u32 b, f32 c) {
    return c + from_f16(a) * from_f16(b) + from_f16(a >> 16) * from_f16(b >> 16);
  };
  define("dot2_f32_f16 dot2c_f32_f16 dot2acc_f32_f16", halves, {F32, F16x2, F16x2, F32});
  define("dot2_f16_f16", halves, {F16, F16x2, F16x2, F16});
  auto brain_halves = [](u32 a, u32 b, f32 c) {
    return c + from_bf16(a) * from_bf16(b) + from_bf16(a >> 16) * from_bf16(b >> 16);
  };
  define("dot2_f32_bf16 dot2c_f32_bf16 dot2acc_f32_bf16", brain_halves, {F32, BF16x2, BF16x2, F32});
  define("dot2_bf16_bf16", brain_halves, {BF16, BF16x2, BF16x2, BF16});

  define_integer<i32, 16, true, true>("dot2_i32_i16 dot2c_i32_i16", "dot2_i32_i16:clamp");
  define_integer<u32, 16, false, false>("dot2_u32_u16", "dot2_u32_u16:clamp");
  define_integer<u32, 8, false, false>("dot4_u32_u8", "dot4_u32_u8:clamp");
  define_integer<u32, 4, false, false>("dot8_u32_u4", "dot8_u32_u4:clamp");
  // In the "iu" forms modifiers say which sources are signed. The decoder spells that as two letters.
  define_integer<i32, 8, true, true>("dot4_i32_i8 dot4c_i32_i8 dot4_i32_ii8", "dot4_i32_i8:clamp dot4_i32_ii8:clamp");
  define_integer<i32, 8, true, false>("dot4_i32_iu8", "dot4_i32_iu8:clamp");
  define_integer<i32, 8, false, true>("dot4_i32_ui8", "dot4_i32_ui8:clamp");
  define_integer<i32, 8, false, false>("dot4_i32_uu8", "dot4_i32_uu8:clamp");
  define_integer<i32, 4, true, true>("dot8_i32_i4 dot8c_i32_i4 dot8_i32_ii4", "dot8_i32_i4:clamp dot8_i32_ii4:clamp");
  define_integer<i32, 4, true, false>("dot8_i32_iu4", "dot8_i32_iu4:clamp");
  define_integer<i32, 4, false, true>("dot8_i32_ui4", "dot8_i32_ui4:clamp");
  define_integer<i32, 4, false, false>("dot8_i32_uu4", "dot8_i32_uu4:clamp");
}

}  // namespace emulator
