// What a dispatch has done.
#pragma once

#include "common/types.h"

namespace emulator {

enum class Unit : u8 { scalar, vector, matrix, lds, memory };
constexpr int unit_count = 5;

struct Counters {
  u64 instructions[unit_count] = {};
  u64 lane_instructions = 0;
  u64 lds_bytes = 0, lds_bank_conflicts = 0;
  u64 global_bytes_read = 0, global_bytes_written = 0;
  u64 scratch_bytes = 0, scalar_bytes = 0;

  void operator+=(const Counters& other) {
    for (int unit = 0; unit < unit_count; unit++) instructions[unit] += other.instructions[unit];
    lane_instructions += other.lane_instructions;
    lds_bytes += other.lds_bytes;
    lds_bank_conflicts += other.lds_bank_conflicts;
    global_bytes_read += other.global_bytes_read;
    global_bytes_written += other.global_bytes_written;
    scratch_bytes += other.scratch_bytes;
    scalar_bytes += other.scalar_bytes;
  }
};

}  // namespace emulator
