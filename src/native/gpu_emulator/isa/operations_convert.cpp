// Conversions and packing.
#include <algorithm>
#include <cmath>
#include <limits>

#include "isa/operations.h"
#include "isa/small_floats.h"

namespace emulator {
namespace {

using enum Format;

// Rounds toward zero and saturates. A NaN gives zero.
template <class T>
T to_integer(f64 value) {
  return value != value ? 0 : T(std::clamp<f64>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

u32 pack(u32 low, u32 high) { return (low & 0xffff) | high << 16; }

// Saturates each to the range of T.
template <class T>
u32 pack_bytes(i32 low, i32 high) {
  auto byte = [](i32 value) {
    return u8(std::clamp<i32>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
  };
  return byte(low) | byte(high) << 8;
}

u32 to_f16_toward_zero(f32 value) {
  u32 nearest = to_f16(value);
  return nearest - (std::abs(from_f16(nearest)) > std::abs(value));
}

template <int mantissa_bits, bool fnuz>
void define_float8(const std::string& name) {
  static constexpr Float8 type{mantissa_bits, fnuz};
  std::string suffix = fnuz ? ":fnuz" : "";
  define(("cvt_f32_" + name + suffix).c_str(), [](u32 a) { return from_float8(type, a); });
  define(("cvt_pk_f32_" + name + suffix).c_str(),
         [](u32 a) { return to_bits(from_float8(type, a)) | u64{to_bits(from_float8(type, a >> 8))} << 32; },
         {B64, U16});
  define(("cvt_pk_" + name + "_f32" + suffix).c_str(),
         [](f32 a, f32 b) { return to_float8(type, a) | to_float8(type, b) << 8; }, {U16, F32, F32});
}

}  // namespace

void define_conversions() {
  // Reading and writing in these formats does the work.
  auto copy = [](u32 a) { return a; };
  define("cvt_f32_f16", copy, {F32, F16});
  define("cvt_f32_bf16", copy, {F32, BF16});
  define("cvt_f16_f32", copy, {F16, F32});
  define("cvt_u32_u16", copy, {B32, U16});
  define("cvt_i32_i16", copy, {B32, I16});

  define("cvt_f32_f64", [](f64 a) { return f32(a); });
  define("cvt_f64_f32", [](f32 a) { return f64(a); });
  define("cvt_f32_i32", [](i32 a) { return f32(a); });
  define("cvt_f32_u32", [](u32 a) { return f32(a); });
  define("cvt_f64_i32", [](i32 a) { return f64(a); });
  define("cvt_f64_u32", [](u32 a) { return f64(a); });
  define("cvt_f16_i16 cvt_f16_u16", [](i32 a) { return f32(a); }, {F16});
  define("cvt_f32_ubyte0", [](u32 a) { return f32(u8(a)); });
  define("cvt_f32_ubyte1", [](u32 a) { return f32(u8(a >> 8)); });
  define("cvt_f32_ubyte2", [](u32 a) { return f32(u8(a >> 16)); });
  define("cvt_f32_ubyte3", [](u32 a) { return f32(u8(a >> 24)); });
  define("cvt_off_f32_i4", [](i32 a) { return f32(a << 28 >> 28) / 16; });

  define("cvt_i32_f32", [](f32 a) { return to_integer<i32>(a); });
  define("cvt_u32_f32", [](f32 a) { return to_integer<u32>(a); });
  define("cvt_i32_f64", [](f64 a) { return to_integer<i32>(a); });
  define("cvt_u32_f64", [](f64 a) { return to_integer<u32>(a); });
  define("cvt_i16_f16", [](f32 a) { return i32{to_integer<i16>(a)}; }, {I16});
  define("cvt_u16_f16", [](f32 a) { return u32{to_integer<u16>(a)}; }, {U16});
  define("cvt_flr_i32_f32 cvt_floor_i32_f32", [](f32 a) { return to_integer<i32>(std::floor(a)); });
  define("cvt_rpi_i32_f32 cvt_nearest_i32_f32", [](f32 a) { return to_integer<i32>(std::floor(a + 0.5)); });

  define("pack_b32_f16", [](u32 a, u32 b) { return pack(a, b); }, {B32, F16Bits, F16Bits});
  define("cvt_pkrtz_f16_f32 cvt_pk_rtz_f16_f32",
         [](f32 a, f32 b) { return pack(to_f16_toward_zero(a), to_f16_toward_zero(b)); });
  define("cvt_pk_f16_f32", [](f32 a, f32 b) { return pack(to_f16(a), to_f16(b)); });
  define("cvt_pk_bf16_f32", [](f32 a, f32 b) { return pack(to_bf16(a), to_bf16(b)); });
  define("cvt_pk_u16_u32", [](u32 a, u32 b) { return pack(std::min(a, 0xffffu), std::min(b, 0xffffu)); });
  define("cvt_pk_i16_i32",
         [](i32 a, i32 b) { return pack(std::clamp(a, -32768, 32767), std::clamp(b, -32768, 32767)); });
  define("cvt_pk_i16_f32", [](f32 a, f32 b) { return pack(to_integer<i16>(a), to_integer<i16>(b)); });
  define("cvt_pk_u16_f32", [](f32 a, f32 b) { return pack(to_integer<u16>(a), to_integer<u16>(b)); });
  define("sat_pk_u8_i16", [](i32 a) { return pack_bytes<u8>(i16(a), a >> 16); }, {U16, B32});
  define("ashr_pk_u8_i32", [](i32 a, i32 b, u32 c) { return pack_bytes<u8>(a >> c % 32, b >> c % 32); }, {U16});
  define("ashr_pk_i8_i32", [](i32 a, i32 b, u32 c) { return pack_bytes<i8>(a >> c % 32, b >> c % 32); }, {U16});

  define_float8<3, false>("fp8");
  define_float8<2, false>("bf8");
  define_float8<3, true>("fp8");
  define_float8<2, true>("bf8");
}

}  // namespace emulator
