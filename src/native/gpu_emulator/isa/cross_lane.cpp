// Instructions that move values between lanes, or between registers chosen at run time.
#include "isa/assembly.h"
#include "isa/blocks.h"
#include "isa/vector_alu.h"

namespace emulator {
namespace {

// Gives each active lane `value(lane)`. All values are computed before any is written.
template <class Value>
void write_lanes(Wave& wave, u32 index, Value value) {
  alignas(64) u32 values[64];
  for (u32 lane = 0; lane < wave.lanes; lane++) values[lane] = value(lane);
  for (u32 first = 0; first < wave.lanes; first += block_size)
    copy_lanes(wave.vector(index) + first, values + first, wave.exec() >> first);
}

u32 read_if_active(const Wave& wave, u32 index, u32 lane) {
  return wave.exec() >> lane & 1 ? wave.vector(index)[lane] : 0;
}

// The lane from which DPP reads, or -1. A row has 16 lanes.
int shuffled_lane(const Assembly& assembly, int lane) {
  int row = lane & ~15, column = lane & 15;
  if (assembly.has("dpp8")) return (lane & ~7) + assembly.list("dpp8").at(lane & 7);
  if (assembly.has("quad_perm")) return (lane & ~3) + assembly.list("quad_perm").at(lane & 3);
  if (int count = assembly.number("row_shl")) return column + count < 16 ? lane + count : -1;
  if (int count = assembly.number("row_shr")) return column >= count ? lane - count : -1;
  if (int count = assembly.number("row_ror")) return row + ((column - count) & 15);
  if (assembly.has("row_mirror")) return lane ^ 15;
  if (assembly.has("row_half_mirror")) return lane ^ 7;
  if (assembly.has("row_xmask")) return lane ^ assembly.number("row_xmask");
  if (assembly.has("row_share")) return row + assembly.number("row_share");
  if (assembly.has("row_newbcast")) return row + assembly.number("row_newbcast");
  if (assembly.number("row_bcast") == 15) return row - 1;
  if (assembly.number("row_bcast") == 31) return lane >= 32 ? 31 : -1;
  if (assembly.has("wave_shl")) return lane < 63 ? lane + 1 : -1;
  if (assembly.has("wave_shr")) return lane - 1;
  if (assembly.has("wave_rol")) return (lane + 1) & 63;
  if (assembly.has("wave_ror")) return (lane - 1) & 63;
  throw Fault{"this DPP control is not emulated"};
}

// The lane from which ds_swizzle reads.
u32 swizzled_lane(u32 pattern, u32 lane) {
  u32 low = bit_field(pattern, 0, 5), middle = bit_field(pattern, 5, 5), high = bit_field(pattern, 10, 5);
  if (pattern < 0x8000) return (lane & 32) | (((lane & low) | middle) ^ high);
  if (pattern < 0xc000) return (lane & ~3) | bit_field(pattern, 2 * (lane & 3), 2);
  if (pattern >= 0xe000) throw Fault{"the FFT swizzle is not emulated"};
  u32 rotated = high & 1 ? lane - middle : lane + middle;
  return (lane & (32 | low)) | (rotated & 31 & ~low);
}

Decoded decode_lds_permute(const Assembly& assembly) {
  u32 result = assembly.operand(0).index, first = assembly.operand(1).index, offset = assembly.number("offset");
  if (assembly.name == "ds_swizzle_b32") {
    std::array<u8, 64> from;
    for (u32 lane = 0; lane < 64; lane++) from[lane] = swizzled_lane(assembly.immediate, lane);
    return make_instruction(Unit::lds, [=](Wave& wave) {
      write_lanes(wave, result, [&](u32 lane) { return read_if_active(wave, first, from[lane]); });
    });
  }
  // On gfx10 and gfx11 each half of a wave of 64 keeps to itself.
  int generation = assembly.target.generation();
  u32 reach = generation == 10 || generation == 11 ? 31 : assembly.lanes - 1, data = assembly.operand(2).index;
  auto addressed = [=](const Wave& wave, u32 lane) {
    return (lane & ~reach) | ((wave.vector(first)[lane] + offset) / 4 & reach);
  };
  if (assembly.name == "ds_bpermute_b32")
    return make_instruction(Unit::lds, [=](Wave& wave) {
      write_lanes(wave, result, [&](u32 lane) { return read_if_active(wave, data, addressed(wave, lane)); });
    });
  return make_instruction(Unit::lds, [=](Wave& wave) {
    u32 received[64] = {};
    for_each_lane(wave.exec(), [&](u32 lane) { received[addressed(wave, lane)] = wave.vector(data)[lane]; });
    write_lanes(wave, result, [&](u32 lane) { return received[lane]; });
  });
}

// Each lane picks a lane of its own row of 16, or with the "x" of the neighbouring row.
Decoded decode_row_permute(const Assembly& assembly) {
  u32 result = assembly.operand(0).index, source = assembly.operand(1).index;
  Operand low = assembly.operand(2).as(Format::B32);
  Operand high = low.is_vector() ? Operand() : assembly.operand(3).as(Format::B32);
  u32 other_row = contains(assembly.name, "x16") ? 16 : 0;
  bool reads_inactive = assembly.bits("op_sel") & 1, zero_if_missing = assembly.bits("op_sel") & 2;
  return make_instruction(Unit::vector, [=](Wave& wave) {
    u64 choices = wave.read32(low) | u64{wave.read32(high)} << 32;
    write_lanes(wave, result, [&](u32 lane) {
      u32 choice = low.is_vector() ? wave.read_lane(low, lane) : choices >> 4 * (lane % 16);
      u32 from = ((lane & ~15) ^ other_row) | (choice & 15);
      if (reads_inactive || wave.exec() >> from & 1) return wave.vector(source)[from];
      return zero_if_missing ? 0 : wave.vector(result)[lane];
    });
  });
}

Decoded decode_swap(const Assembly& assembly) {
  Operand a = assembly.operand(0), b = assembly.operand(1);
  // gfx950 swaps the odd rows or the upper half of one register with the even rows or the lower half of the other.
  u32 distance = contains(assembly.name, "permlane16") ? 16 : contains(assembly.name, "permlane32") ? 32 : 0;
  return make_instruction(Unit::vector, [=](Wave& wave) {
    u32 field = a.width == 16 ? 0xffff : ~0u;
    for_each_lane(wave.exec(), [&](u32 lane) {
      if (lane & distance) return;
      u32 &x = wave.vector(a.index)[lane + distance], &y = wave.vector(b.index)[lane];
      u32 difference = ((x >> a.shift) ^ (y >> b.shift)) & field;
      x ^= difference << a.shift;
      y ^= difference << b.shift;
    });
  });
}

Decoded decode_relative_move(const Assembly& assembly) {
  Operand to = assembly.operand(0), from = assembly.operand(1).as(Format::B32);
  bool moves_source = contains(assembly.name, "rels"), moves_result = contains(assembly.name, "d_b32");
  return make_instruction(Unit::vector, [=](Wave& wave) {
    Operand source = from, result = to;
    auto move = [&](Operand& operand) {
      if (u64{operand.index} + wave.m0() >= Wave::first_accumulator) throw Fault{"M0 points past the registers"};
      operand.index += wave.m0();
    };
    if (!wave.exec()) return;
    if (moves_source) move(source);
    if (moves_result) move(result);
    write_lanes(wave, result.index, [&](u32 lane) { return wave.read_lane(source, lane); });
  });
}

Decoded decode_single_lane(const Assembly& assembly) {
  u32 result = assembly.operand(0).index;
  Operand source = assembly.operand(1).as(Format::B32);
  if (assembly.name == "v_readfirstlane_b32")
    return make_instruction(Unit::vector, [=](Wave& wave) {
      wave.write32(result, wave.read_lane(source, std::countr_zero(wave.exec()) % 64));
    });
  auto chosen = [lane = assembly.operand(2)](const Wave& wave) { return wave.read32(lane) & (wave.lanes - 1); };
  if (assembly.name == "v_readlane_b32")
    return make_instruction(Unit::vector,
                            [=](Wave& wave) { wave.write32(result, wave.read_lane(source, chosen(wave))); });
  return make_instruction(Unit::vector, [=](Wave& wave) { wave.vector(result)[chosen(wave)] = wave.read32(source); });
}

}  // namespace

std::optional<LaneShuffle> decode_shuffle(const Assembly& assembly) {
  if (!assembly.has("row_mask") && !assembly.has("dpp8")) return std::nullopt;
  LaneShuffle shuffle{.reads_inactive = assembly.has("fi"),
                      .zero_if_missing = assembly.has("bound_ctrl") || assembly.has("dpp8")};
  u32 rows = assembly.number("row_mask", 15), banks = assembly.number("bank_mask", 15);
  for (u32 lane = 0; lane < assembly.lanes; lane++) {
    shuffle.source_lane[lane] = shuffled_lane(assembly, lane);
    shuffle.written_lanes |= u64{rows >> lane / 16 & banks >> lane / 4 % 4 & 1} << lane;
  }
  return shuffle;
}

Decoded decode_cross_lane(const Assembly& assembly) {
  const std::string& name = assembly.name;
  if (is_one_of(name, "v_readfirstlane_b32 v_readlane_b32 v_writelane_b32")) return decode_single_lane(assembly);
  if (is_one_of(name, "ds_swizzle_b32 ds_bpermute_b32 ds_permute_b32")) return decode_lds_permute(assembly);
  if (is_one_of(name, "v_permlane16_b32 v_permlanex16_b32 v_permlane16_var_b32 v_permlanex16_var_b32"))
    return decode_row_permute(assembly);
  if (is_one_of(name, "v_swap_b32 v_swap_b16 v_permlane16_swap_b32 v_permlane32_swap_b32"))
    return decode_swap(assembly);
  if (is_one_of(name, "v_movrels_b32 v_movreld_b32 v_movrelsd_b32")) return decode_relative_move(assembly);
  if (name != "v_permlane64_b32") return nullptr;
  return make_instruction(Unit::vector,
                          [result = assembly.operand(0).index, source = assembly.operand(1).index](Wave& wave) {
                            if (wave.lanes == 64)
                              write_lanes(wave, result, [&](u32 lane) { return wave.vector(source)[lane ^ 32]; });
                          });
}

}  // namespace emulator
