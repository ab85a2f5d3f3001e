// Short names for the machine's number types.
#pragma once

#include <cstdint>

namespace emulator {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using f32 = float;
using f64 = double;

constexpr u64 page_size = 4096;

constexpr u64 divide_up(u64 value, u64 unit) { return (value + unit - 1) / unit; }
constexpr u64 align_up(u64 value, u64 unit) { return divide_up(value, unit) * unit; }

// `count` bits of `value` from bit `first` on. `count` is below 64.
constexpr u64 bit_field(u64 value, int first, int count) { return value >> first & ((u64{1} << count) - 1); }

}  // namespace emulator
