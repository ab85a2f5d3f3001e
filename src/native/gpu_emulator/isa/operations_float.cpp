// Float arithmetic. f16 is computed in f32, which rounds the same for all but a fused multiply-add.
#include <algorithm>
#include <cmath>
#include <limits>

#include "isa/assembly.h"
#include "isa/operations.h"
#include "isa/small_floats.h"

namespace emulator {
namespace {

using enum Format;

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, u32, u64>;

// These prefer a number to a NaN, and take -0 to be below +0.
template <class T>
T lesser(T a, T b) {
  T either = std::bit_cast<T>(std::bit_cast<Bits<T>>(a) | std::bit_cast<Bits<T>>(b));
  return a == b ? either : (a < b) | (b != b) ? a : b;
}

template <class T>
T larger(T a, T b) {
  return -lesser(-a, -b);
}

// And these prefer a NaN.
template <class T>
T minimum(T a, T b) {
  return std::isunordered(a, b) ? a + b : lesser(a, b);
}

template <class T>
T maximum(T a, T b) {
  return std::isunordered(a, b) ? a + b : larger(a, b);
}

f32 flush(f32 x) { return std::abs(x) < 0x1p-126f ? std::copysign(0.f, x) : x; }

// The product of two halves is exact in f32. The sum is rounded to odd, so that rounding it again to f16 is right.
f32 fma_f16(f32 a, f32 b, f32 c) {
  f32 product = a * b, sum = product + c, added = sum - product;
  f32 error = (product - (sum - added)) + (c - added);
  u32 toward_zero = to_bits(sum) - ((to_bits(sum) ^ to_bits(error)) >> 31);
  return std::abs(error) > 0 ? from_bits(toward_zero | 1) : sum;
}

f32 scale(f32 x, i32 exponent) { return x * std::bit_cast<f64>(u64(std::clamp(exponent, -400, 400) + 1023) << 52); }

template <class T>
T fraction(T x, T below_one) {
  return std::min(x - std::floor(x), below_one);
}

template <class T>
T mantissa_of(T x) {
  int ignored;
  return std::frexp(x, &ignored);
}

template <class T>
i32 exponent_of(T x) {
  return std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0;
}

// The sine of an angle in turns, exact at each quarter.
f32 sine(f64 turns) {
  f64 halves = std::rint(2 * turns), rest = std::sin(2 * M_PI * (turns - halves / 2));
  return turns == 0 ? turns : (std::fmod(halves, 2) == 0 ? rest : -rest) + 0.0;
}

// 53 bits of 2/pi, from where an argument as large as x needs them.
f64 two_over_pi_segment(f64 x, u32 segment) {
  static constexpr u64 digits[] = {0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
                                   0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
                                   0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
                                   0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
                                   0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  int exponent = bit_field(std::bit_cast<u64>(x), 52, 11);
  int first = segment % 32 * 53 + std::max(exponent - 1077, 0);
  u64 bits = 0;
  for (int bit = first; bit < first + 53; bit++)
    bits = bits << 1 | (bit < 1201 && digits[bit / 64] >> (63 - bit % 64) & 1);
  return std::ldexp(f64(bits), -53 - first + (exponent >= 1968 ? 128 : 0));
}

// From bit 0 up, `classes` selects: signalling NaN, quiet NaN, then -inf, -normal, -denormal, -0, +0 and so on to +inf.
template <int mantissa_bits, int sign_bit, class T>
bool is_in_classes(T bits, u32 classes) {
  constexpr T smallest_normal = T{1} << mantissa_bits, infinity = (T{1} << sign_bit) - smallest_normal;
  T magnitude = bits & ~(T{1} << sign_bit);
  u32 size = (magnitude > 0) + (magnitude >= smallest_normal) + (magnitude == infinity);
  u32 kind = magnitude > infinity ? magnitude >> (mantissa_bits - 1) & 1 : bits >> sign_bit ? 5 - size : 6 + size;
  return classes >> kind & 1;
}

template <class T>
bool compare(T a, T b, u32 outcomes) {
  return outcomes & (a < b ? less : a == b ? equal : a > b ? greater : unordered);
}

void define_f32() {
  define("add_f32 add_f16", [](f32 a, f32 b) { return a + b; });
  define("sub_f32 sub_f16", [](f32 a, f32 b) { return a - b; });
  define("subrev_f32 subrev_f16", [](f32 a, f32 b) { return b - a; });
  define("mul_f32 mul_f16", [](f32 a, f32 b) { return a * b; });
  define("mul_legacy_f32", [](f32 a, f32 b) { return a == 0 || b == 0 ? 0 : a * b; });
  define("fma_f32 fmac_f32 fmaak_f32 fmamk_f32", [](f32 a, f32 b, f32 c) { return std::fma(a, b, c); });
  define("fma_legacy_f32 fmac_legacy_f32",
         [](f32 a, f32 b, f32 c) { return a == 0 || b == 0 ? c : std::fma(a, b, c); });
  define("fma_f16 fma_legacy_f16 fmac_f16 fmaak_f16 fmamk_f16", [](f32 a, f32 b, f32 c) { return fma_f16(a, b, c); });
  define("mad_f32 mac_f32 madak_f32 madmk_f32",
         [](f32 a, f32 b, f32 c) { return flush(flush(flush(a) * flush(b)) + flush(c)); });
  define("mad_f16 mad_legacy_f16 mac_f16 madak_f16 madmk_f16",
         [](f32 a, f32 b, f32 c) { return from_f16(to_f16(a * b)) + c; });

  define("min_f32 min_f16", [](f32 a, f32 b) { return lesser(a, b); });
  define("max_f32 max_f16", [](f32 a, f32 b) { return larger(a, b); });
  define("min3_f32 min3_f16", [](f32 a, f32 b, f32 c) { return lesser(lesser(a, b), c); });
  define("max3_f32 max3_f16", [](f32 a, f32 b, f32 c) { return larger(larger(a, b), c); });
  define("minmax_f32 minmax_f16", [](f32 a, f32 b, f32 c) { return larger(lesser(a, b), c); });
  define("maxmin_f32 maxmin_f16", [](f32 a, f32 b, f32 c) { return lesser(larger(a, b), c); });
  define("med3_f32 med3_f16", [](f32 a, f32 b, f32 c) {
    f32 middle = lesser(larger(a, b), c);
    return std::isunordered(a, b) || c != c ? lesser(lesser(a, b), c) : larger(lesser(a, b), middle);
  });
  define("minimum_f32 minimum_f16", [](f32 a, f32 b) { return minimum(a, b); });
  define("maximum_f32 maximum_f16", [](f32 a, f32 b) { return maximum(a, b); });
  define("minimum3_f32 minimum3_f16", [](f32 a, f32 b, f32 c) { return minimum(minimum(a, b), c); });
  define("maximum3_f32 maximum3_f16", [](f32 a, f32 b, f32 c) { return maximum(maximum(a, b), c); });
  define("minimummaximum_f32 minimummaximum_f16", [](f32 a, f32 b, f32 c) { return maximum(minimum(a, b), c); });
  define("maximumminimum_f32 maximumminimum_f16", [](f32 a, f32 b, f32 c) { return minimum(maximum(a, b), c); });

  define("floor_f32 floor_f16", [](f32 a) { return std::floor(a); });
  define("ceil_f32 ceil_f16", [](f32 a) { return std::ceil(a); });
  define("trunc_f32 trunc_f16", [](f32 a) { return std::trunc(a); });
  define("rndne_f32 rndne_f16", [](f32 a) { return std::nearbyint(a); });
  define("fract_f32", [](f32 a) { return fraction(a, 0x1.fffffep-1f); });
  define("fract_f16", [](f32 a) { return fraction(a, 0x1.ffcp-1f); });
  define("ldexp_f32", [](f32 a, i32 b) { return scale(a, b); });
  define("ldexp_f16", [](f32 a, i32 b) { return scale(a, b); }, {F16, F16, I16});
  define("frexp_mant_f32 frexp_mant_f16", [](f32 a) { return mantissa_of(a); });
  define("frexp_exp_i32_f32", [](f32 a) { return exponent_of(a); });
  define("frexp_exp_i16_f16", [](f32 a) { return exponent_of(a); }, {I16, F16});

  // Hardware is within one unit in the last place of these, and takes denormals for zero in any mode.
  define("rcp_f32 rcp_iflag_f32 rcp_f16", [](f32 a) { return flush(1 / flush(a)); });
  define("rsq_f32 rsq_f16", [](f32 a) { return f32(1 / std::sqrt(f64(flush(a)))); });
  define("sqrt_f32 sqrt_f16", [](f32 a) { return std::sqrt(flush(a)); });
  define("exp_f32 exp_f16", [](f32 a) { return flush(std::exp2(a)); });
  define("log_f32 log_f16", [](f32 a) { return std::log2(flush(a)); });
  define("sin_f32 sin_f16", [](f32 a) { return sine(a); });
  define("cos_f32 cos_f16", [](f32 a) { return sine(std::fmod(f64(a), 1) + 0.25); });
}

void define_f64() {
  define("add_f64", [](f64 a, f64 b) { return a + b; });
  define("mul_f64", [](f64 a, f64 b) { return a * b; });
  define("fma_f64 fmac_f64", [](f64 a, f64 b, f64 c) { return std::fma(a, b, c); });
  define("min_f64", [](f64 a, f64 b) { return lesser(a, b); });
  define("max_f64", [](f64 a, f64 b) { return larger(a, b); });
  define("minimum_f64", [](f64 a, f64 b) { return minimum(a, b); });
  define("maximum_f64", [](f64 a, f64 b) { return maximum(a, b); });
  define("floor_f64", [](f64 a) { return std::floor(a); });
  define("ceil_f64", [](f64 a) { return std::ceil(a); });
  define("trunc_f64", [](f64 a) { return std::trunc(a); });
  define("rndne_f64", [](f64 a) { return std::nearbyint(a); });
  define("fract_f64", [](f64 a) { return fraction(a, 0x1.fffffffffffffp-1); });
  define("ldexp_f64", [](f64 a, i32 b) { return std::ldexp(a, b); });
  define("frexp_mant_f64", [](f64 a) { return mantissa_of(a); });
  define("frexp_exp_i32_f64", [](f64 a) { return exponent_of(a); });
  define("rcp_f64", [](f64 a) { return 1 / a; });
  define("rsq_f64", [](f64 a) { return 1 / std::sqrt(a); });
  define("sqrt_f64", [](f64 a) { return std::sqrt(a); });
  define("trig_preop_f64", [](f64 a, u32 b) { return two_over_pi_segment(a, b); });
}

// Compilers divide by scaling, refining a reciprocal and fixing up, which rounds correctly. The last step is given the
// original operands, so here it divides them, and the first scales nothing.
void define_division() {
  define("div_scale_f32", [](f32 a, f32, f32) { return a; });
  define("div_scale_f64", [](f64 a, f64, f64) { return a; });
  define("div_scale_f32:flag div_scale_f64:flag", [](u32) { return false; });
  define("div_fmas_f32", [](f32 a, f32 b, f32 c) { return std::fma(a, b, c); });
  define("div_fmas_f64", [](f64 a, f64 b, f64 c) { return std::fma(a, b, c); });
  define("div_fixup_f32 div_fixup_f16 div_fixup_legacy_f16", [](f32, f32 b, f32 c) { return c / b; });
  define("div_fixup_f64", [](f64, f64 b, f64 c) { return c / b; });
}

// The decoder supplies the relations that satisfy the condition as a third source.
void define_comparisons() {
  define("cmp_f32 cmp_f16", [](f32 a, f32 b, u32 outcomes) { return compare(a, b, outcomes); });
  define("cmp_f64", [](f64 a, f64 b, u32 outcomes) { return compare(a, b, outcomes); });
  define("cmp_class_f16", [](u32 a, u32 b) { return is_in_classes<10, 15>(a, b); }, {Mask, F16Bits, U16});
  define("cmp_class_f32", [](u32 a, u32 b) { return is_in_classes<23, 31>(a, b); });
  define("cmp_class_f64", [](u64 a, u32 b) { return is_in_classes<52, 63>(a, b); }, {Mask, F64, B32});
}

}  // namespace

void define_float_operations() {
  define_f32();
  define_f64();
  define_division();
  define_comparisons();
}

}  // namespace emulator
