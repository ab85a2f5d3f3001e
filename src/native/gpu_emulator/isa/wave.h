// A wave: 32 or 64 lanes that run one instruction stream.
#pragma once

#include <bit>
#include <span>

#include "common/fault.h"
#include "isa/counters.h"
#include "isa/operand.h"

namespace emulator {

class Checker;
class Events;
class Instruction;
class PageTable;
class Program;

// In the last word of a buffer descriptor: the lane's index is part of the address. Only scratch uses that.
constexpr u32 buffer_is_scratch = 1 << 23;

// Reads beyond the LDS go to 16 bytes of poison that follow it.
constexpr u64 with_lds_padding(u64 size) { return align_up(size, 16) + 16; }

struct Wave {
  enum class State : u8 { running, sleeping, at_barrier, ended };

  // Places in `scalars`. Those before `zero_register` are the hardware's.
  static constexpr u16 flat_scratch_register = 102, vcc_register = 106, first_trap_register = 108, m0_register = 124,
                       exec_register = 126, zero_register = 128, scc_register = 130;
  // Places among the vector registers. Instructions that take several steps keep values in the spare ones.
  static constexpr u16 first_accumulator = 256, spare_result = 512, spare_source = 513, vector_register_count = 517;

  u32 scalars[132];
  u32 index;  // in its workgroup
  u32 lanes;
  u64 all_lanes;
  u32* vector_registers;
  State state;
  const Instruction *current, *next;
  u32 mode;
  bool flushes_f32;  // denormals count as zero
  u8 index_mode;     // s_set_gpr_idx_on's bits: the operands whose register is moved by M0

  std::span<u8> lds;
  u8* scratch;
  u32 scratch_size;  // of one lane
  PageTable* pages;
  Program* program;
  Events* events;
  Counters* counters;  // null unless they are wanted
  Checker* checker;    // the same

  // A wave that does the same again with the same outcome is waiting for another.
  struct LastAccess {
    const Instruction* instruction;
    const u8* place;
    u64 value;
  } last_access;

  u32* vector(u32 number) const { return vector_registers + number * lanes; }
  u32& scc() { return scalars[scc_register]; }
  u32 m0() const { return scalars[m0_register]; }
  u64 pair(u32 number) const { return scalars[number] | u64{scalars[number + 1]} << 32; }
  u64 exec() const { return pair(exec_register) & all_lanes; }

  // A scalar register or a constant. An absent operand is zero.
  u32 read32(const Operand& operand) const { return operand.is_scalar() ? scalars[operand.index] : operand.value; }
  u64 read64(const Operand& operand) const { return operand.is_scalar() ? pair(operand.index) : operand.value; }
  u32 read_lane(const Operand& operand, u32 lane) const {
    return operand.is_vector() ? vector(operand.index)[lane] : read32(operand);
  }

  void write32(u32 number, u32 value) {
    if (number != zero_register) scalars[number] = value;
  }
  void write64(u32 number, u64 value) {
    if (number != zero_register) scalars[number] = value, scalars[number + 1] = value >> 32;
  }
  void set_mask(u32 number, u64 mask) { lanes == 64 ? write64(number, mask) : write32(number, mask); }

  void set_mode(u32 value) {
    if (value & 0xf) throw Fault{"only rounding to nearest is emulated"};
    mode = value;
    flushes_f32 = bit_field(value, 4, 2) == 0;
  }
};

// Calls `action` with the index of each lane in a mask.
template <class Action>
[[gnu::always_inline]] inline void for_each_lane(u64 mask, Action action) {
  for (; mask; mask &= mask - 1) action(u32(std::countr_zero(mask)));
}

}  // namespace emulator
