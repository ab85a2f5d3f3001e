// Loads, stores and atomics of the vector unit.
#pragma once

#include <vector>

#include "isa/instruction.h"

namespace emulator {

enum class Space : u8 { global, flat, scratch, buffer, lds };

// A lane's address is the sum of these parts. Absent ones count as zero.
struct Addressing {
  Space space;
  Operand per_lane;  // one register, or a pair that holds a whole address
  Operand base;      // for a buffer, its descriptor
  i32 offset = 0;
  Operand record;         // for a buffer: the index of a record, in each lane
  Operand buffer_offset;  // for a buffer: a scalar offset
  u32 lane_stride = 0;    // for LDS: times the lane's index

  Unit unit() const { return space == Space::lds ? Unit::lds : Unit::memory; }
};

// Where the active lanes' data is in the host's memory.
struct Places {
  alignas(64) u8* at[64];
  u64 whole;
  u64 lds, scratch;  // those of the whole lanes that are not in global memory
  // A buffer's bounds cut the other lanes short: what lies outside reads as zero and is not written.
  u64 cut;
  u8 bytes_inside[64];
};

// What each lane does.
struct Access {
  u32 bytes;
  bool reads = false, writes = false;
  bool is_atomic = false;
  bool counts = false;  // an atomic that adds or subtracts
  bool is_lost_over_pcie = false;
};

// Throws a Fault if a lane's bytes are not all there. Counts them too.
void locate(Wave& wave, const Addressing& addressing, const Access& access, Places& places);
// The same for one lane in global memory.
u8* locate_in_memory(const Wave& wave, u64 address, const Access& access, u32 lane);

struct Transfer {
  Addressing addressing;
  u32 data;  // the first register
  u32 bytes;
  bool sign_extends = false;
  // The "d16" forms load or store one half of a register.
  bool is_half = false, clears_other_half = false;
  u32 shift = 0;
};

// An LDS instruction may make two transfers.
Decoded make_load(const std::vector<Transfer>& transfers);
Decoded make_store(const std::vector<Transfer>& transfers);

struct Atomic {
  Addressing addressing;
  std::string operation;  // as gfx11 names it: add_u32, cmpswap_b64
  Operand data, compared, result;
  bool goes_over_pcie = false;  // on fine-grained host memory
};

// Null if there is no such operation.
Decoded make_atomic(const Atomic& atomic);

}  // namespace emulator
