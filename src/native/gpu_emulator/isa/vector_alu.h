// A vector instruction, ready to run: fetch the sources, apply an operation to each lane, store the result.
#pragma once

#include <array>
#include <optional>

#include "isa/instruction.h"
#include "isa/operations.h"

namespace emulator {

// Data-parallel primitives (DPP): the first source comes from another lane.
struct LaneShuffle {
  std::array<i8, 64> source_lane;  // negative if there is none
  u64 written_lanes;
  bool reads_inactive;
  bool zero_if_missing;  // otherwise a lane with no source is not written
};

// Reads DPP's modifiers, if there are any.
std::optional<LaneShuffle> decode_shuffle(const Assembly& assembly);

struct VectorAlu {
  BlockFunction function = nullptr;
  BlockFunction flag_function = nullptr;  // gives the lane mask of a comparison or a carry
  Operand result, flag, sources[3];       // a scalar result takes the first lane, whatever EXEC is
  int source_count = 0;
  bool flag_sets_exec = false;
  bool clamps = false;  // a float result to [0, 1]
  f32 scale = 1;
  u32 modes_without_scale = 0;    // bits of the MODE register, with any of which `scale` is ignored
  std::optional<u8> truth_table;  // in place of `function`: any bitwise function of the three sources
  std::optional<LaneShuffle> shuffle;
};

Decoded make_vector_alu(const VectorAlu& alu);

// Two that read their sources before either writes: dual issue, or the halves of a packed instruction.
Decoded make_vector_alu(const VectorAlu& first, const VectorAlu& second);

}  // namespace emulator
