#include "isa/small_floats.h"

#include <algorithm>
#include <cmath>

namespace emulator {

f32 from_float8(Float8 type, u32 byte) {
  u32 magnitude = byte & 0x7f, one = 1 << type.mantissa_bits;
  f32 sign = byte & 0x80 ? -1 : 1;
  if (type.fnuz && u8(byte) == 0x80) return NAN;
  if (magnitude > type.largest()) return magnitude == 0x7c ? sign * INFINITY : NAN;
  int exponent = magnitude / one;
  return sign *
         std::ldexp(magnitude % one + (exponent ? one : 0), std::max(exponent, 1) - type.bias() - type.mantissa_bits);
}

u32 to_float8(Float8 type, f32 value) {
  u32 sign = std::signbit(value) ? 0x80 : 0, overflow = type.fnuz ? 0x80 : sign | (type.largest() + 1);
  if (std::isnan(value)) return type.fnuz ? 0x80 : sign | 0x7f;
  if (std::isinf(value)) return overflow;
  int exponent = std::max(value == 0 ? -128 : std::ilogb(value), 1 - type.bias());
  u32 steps = std::rint(std::ldexp(std::abs(value), type.mantissa_bits - exponent));
  u32 magnitude = ((exponent + type.bias() - 1) << type.mantissa_bits) + steps;
  if (magnitude > type.largest()) return overflow;
  return type.fnuz && !magnitude ? 0 : sign | magnitude;
}

}  // namespace emulator
