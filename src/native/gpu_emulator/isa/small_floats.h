// Conversions between f32 and the narrower float formats. They round to nearest even, and compilers can vectorize them.
#pragma once

#include <bit>

#include "common/types.h"

namespace emulator {

// Static, because files that are compiled for different CPUs must not share them.
static inline u32 to_bits(f32 value) { return std::bit_cast<u32>(value); }
static inline f32 from_bits(u32 bits) { return std::bit_cast<f32>(bits); }

// Reads the low 16 bits.
static inline f32 from_f16(u32 half) {
  u32 magnitude = half & 0x7fff;
  u32 normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224 << 23 : 112 << 23);
  u32 denormal = to_bits(f32(i32(magnitude)) * 0x1p-24f);
  return from_bits((magnitude < 0x400 ? denormal : normal) | (half & 0x8000) << 16);
}

static inline u32 to_f16(f32 value) {
  u32 sign = to_bits(value) >> 16 & 0x8000, magnitude = to_bits(value) & 0x7fffffff;
  if (magnitude > 0x7f800000) return sign | 0x7e00 | (magnitude >> 13 & 0x3ff);
  if (magnitude >= to_bits(65520.f)) return sign | 0x7c00;
  // Adding a half moves a denormal's bits to the bottom, and rounds them.
  if (magnitude < to_bits(0x1p-14f)) return sign | (to_bits(from_bits(magnitude) + 0.5f) - to_bits(0.5f));
  return sign | (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
}

static inline f32 from_bf16(u32 half) { return from_bits(half << 16); }

static inline u32 to_bf16(f32 value) {
  u32 bits = to_bits(value);
  return value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// An 8-bit float. "fp8" has 3 bits of mantissa and "bf8" has 2. gfx942's FNUZ forms have no infinity and no negative
// zero, and a larger bias; the others are OCP's.
struct Float8 {
  int mantissa_bits;
  bool fnuz;

  constexpr int bias() const { return (mantissa_bits == 3 ? 7 : 15) + fnuz; }
  constexpr u32 largest() const { return fnuz ? 0x7f : mantissa_bits == 3 ? 0x7e : 0x7b; }
};

f32 from_float8(Float8 type, u32 byte);
u32 to_float8(Float8 type, f32 value);

}  // namespace emulator
