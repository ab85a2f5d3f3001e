// An instruction's operand: a register or a constant, with its modifiers.
#pragma once

#include "common/types.h"

namespace emulator {

// How an instruction reads or writes an operand. The 16-bit formats are widened to 32 bits for computing.
enum class Format : u8 {
  B32,
  F32,
  B64,
  I64,
  F64,
  U16,
  I16,
  F16,
  BF16,
  F16Bits,  // not converted
  F16x2,
  BF16x2,
  Mask,  // one bit for each lane, in scalar registers
};

constexpr bool is_64_bit(Format format) { return format >= Format::B64 && format <= Format::F64; }
constexpr bool is_16_bit(Format format) { return format >= Format::U16 && format <= Format::F16Bits; }
constexpr bool is_float(Format format) {
  return format == Format::F32 || format == Format::F64 || format == Format::F16 || format == Format::BF16;
}

struct Operand {
  enum class Kind : u8 { none, scalar, vector, constant, lane_index, unknown };
  // What a constant's bits are depends on how it was written, and on the format that it is read in.
  enum class Notation : u8 { integer, hexadecimal, real };

  Kind kind = Kind::none;
  Format format = Format::B32;
  u16 index = 0;  // of the first register
  u8 count = 1;   // of registers
  u8 shift = 0, width = 32;
  bool sign_extends = false;
  bool keeps_rest = false;  // a result narrower than its register leaves the other bits alone
  bool negated = false, absolute = false;
  Notation notation = Notation::integer;
  u64 value = 0;
  u64 cleared_bits = 0, flipped_bits = 0;  // `absolute` and `negated`, once the format is known

  static Operand scalar(u16 index, u8 count = 1) { return {.kind = Kind::scalar, .index = index, .count = count}; }
  static Operand vector(u16 index, u8 count = 1) { return {.kind = Kind::vector, .index = index, .count = count}; }
  static Operand constant(u64 value) { return {.kind = Kind::constant, .value = value}; }

  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_vector() const { return kind == Kind::vector; }
  bool is_modified() const { return width < 32 || cleared_bits || flipped_bits; }

  void select_half(bool high) { width = 16, shift = high ? 16 : 0; }

  // The operand as read in a format, with a constant turned into that format's bits.
  Operand as(Format wanted) const;
};

}  // namespace emulator
