#include "isa/vector_alu.h"

#include <algorithm>
#include <cmath>

#include "isa/blocks.h"

namespace emulator {
namespace {

using Kind = Operand::Kind;

// In the functions below, `first` is the first lane of the block: 0, or 32 for the upper half of a wave of 64.

const u32* fetch_words(const Wave& wave, const Operand& source, u32 first, Block& block) {
  if (source.is_vector()) return wave.vector(source.index) + first;
  u32 value = wave.read32(source);
  for_block([&](u32 lane) { block.words[lane] = value; });
  return block.words;
}

void fetch_pairs(const Wave& wave, const Operand& source, u32 first, Block& block) {
  u64 kept = ~source.cleared_bits, flipped = source.flipped_bits;
  if (source.is_vector()) {
    const u32 *low = wave.vector(source.index) + first, *high = low + wave.lanes;
    for_block([&](u32 lane) {
      block.words[2 * lane] = low[lane];
      block.words[2 * lane + 1] = (high[lane] & u32(kept >> 32)) ^ u32(flipped >> 32);
    });
  } else {
    u64 value = (wave.read64(source) & kept) ^ flipped;
    for_block([&](u32 lane) { block.pairs[lane] = value; });
  }
}

void flush_denormals(const u32* words, Block& block) {
  for_block([&](u32 lane) { block.words[lane] = words[lane] & (words[lane] & 0x7f800000 ? ~0u : 0x80000000); });
}

// Takes a field of each word, and applies the modifiers.
void extract(const u32* words, const Operand& source, Block& block) {
  u32 up = 32 - source.width - source.shift, down = 32 - source.width, flipped = source.flipped_bits;
  u32 kept = ~source.cleared_bits & (is_16_bit(source.format) && source.format != Format::I16 ? 0xffff : ~0u);
  if (source.sign_extends)
    for_block([&](u32 lane) { block.words[lane] = (i32(words[lane] << up) >> down & kept) ^ flipped; });
  else
    for_block([&](u32 lane) { block.words[lane] = (words[lane] << up >> down & kept) ^ flipped; });
}

// A source's lanes as an operation takes them: in the register itself, or in `block`.
const void* fetch(const Wave& wave, const Operand& source, u32 first, Block& block) {
  if (is_64_bit(source.format)) {
    fetch_pairs(wave, source, first, block);
  } else if (source.format == Format::Mask) {
    u32 mask = wave.read64(source) >> first;
    for_block([&](u32 lane) { block.words[lane] = mask >> lane & 1; });
  } else if (source.kind == Kind::lane_index) {
    for_block([&](u32 lane) { block.words[lane] = first + lane; });
  } else {
    const u32* words = fetch_words(wave, source, first, block);
    if (wave.flushes_f32 && source.format == Format::F32) flush_denormals(words, block), words = block.words;
    if (!source.is_modified()) return words;
    extract(words, source, block);
    if (source.format == Format::F16) widen_f16(block);
    if (source.format == Format::BF16) for_block([&](u32 lane) { block.words[lane] <<= 16; });
  }
  return &block;
}

template <class T>
void apply_output_modifiers(const Wave& wave, const VectorAlu& alu, T* values) {
  T scale = wave.mode & alu.modes_without_scale ? 1 : alu.scale;
  for_block([&](u32 lane) { values[lane] *= scale; });
  if (alu.clamps) for_block([&](u32 lane) { values[lane] = values[lane] > 0 ? std::min<T>(values[lane], 1) : 0; });
}

void store(Wave& wave, const Operand& result, u32 first, u32 mask, Block& block) {
  u32* row = wave.vector(result.index) + first;
  if (is_64_bit(result.format)) {
    Block low, high;
    for_block([&](u32 lane) { low.words[lane] = block.words[2 * lane], high.words[lane] = block.words[2 * lane + 1]; });
    copy_lanes(row, low.words, mask);
    copy_lanes(row + wave.lanes, high.words, mask);
    return;
  }
  if (result.format == Format::F16) narrow_to_f16(block);
  if (result.format == Format::BF16) for_block([&](u32 lane) { block.words[lane] = to_bf16(block.floats[lane]); });
  if (result.format == Format::F32 && wave.flushes_f32) flush_denormals(block.words, block);
  if (result.is_scalar()) return wave.write32(result.index, block.words[0]);
  if (result.width < 32) {
    u32 shift = result.shift, field = ((1u << result.width) - 1) << shift, kept = result.keeps_rest ? ~field : 0;
    for_block([&](u32 lane) { block.words[lane] = (block.words[lane] << shift & field) | (row[lane] & kept); });
  }
  if (mask == ~0u)
    for_block([&](u32 lane) { row[lane] = block.words[lane]; });
  else
    copy_lanes(row, block.words, mask);
}

void apply_truth_table(u8 table, const void* const* sources, Block& block) {
  auto* words = reinterpret_cast<const u32* const*>(sources);
  for_block([&](u32 lane) { block.words[lane] = 0; });
  for_each_lane(table, [&](u32 row) {
    u32 not_a = row & 4 ? 0 : ~0u, not_b = row & 2 ? 0 : ~0u, not_c = row & 1 ? 0 : ~0u;
    for_block([&](u32 lane) {
      block.words[lane] |= (words[0][lane] ^ not_a) & (words[1][lane] ^ not_b) & (words[2][lane] ^ not_c);
    });
  });
}

// Runs the lanes in `mask`.
void run_lanes(Wave& wave, const VectorAlu& alu, u64 mask) {
  u64 flags = 0;
  for (u32 first = 0; first < wave.lanes; first += block_size) {
    if (!u32(mask >> first)) continue;
    Block fetched[3], block;
    const void* sources[3] = {};
    for (int i = 0; i < alu.source_count; i++) sources[i] = fetch(wave, alu.sources[i], first, fetched[i]);
    if (alu.flag_function) {
      alu.flag_function(&block, sources[0], sources[1], sources[2]);
      flags |= u64{to_mask(block)} << first;
    }
    if (alu.result.kind == Kind::none) continue;
    if (alu.truth_table)
      apply_truth_table(*alu.truth_table, sources, block);
    else
      alu.function(&block, sources[0], sources[1], sources[2]);
    if (alu.clamps || alu.scale != 1)
      alu.result.format == Format::F64 ? apply_output_modifiers(wave, alu, block.doubles)
                                       : apply_output_modifiers(wave, alu, block.floats);
    store(wave, alu.result, first, mask >> first, block);
  }
  if (!alu.flag_function) return;
  wave.set_mask(alu.flag.index, flags & mask);
  if (alu.flag_sets_exec) wave.set_mask(Wave::exec_register, flags & mask);
}

// Between s_set_gpr_idx_on and s_set_gpr_idx_off.
[[gnu::cold]] void run_indexed(Wave& wave, VectorAlu alu) {
  Operand* operands[] = {&alu.sources[0], &alu.sources[1], &alu.sources[2], &alu.result};
  for_each_lane(wave.index_mode, [&](u32 i) {
    if (operands[i]->is_vector()) operands[i]->index += u8(wave.m0());
    if (operands[i]->index >= Wave::spare_result) throw Fault{"M0 points past the registers"};
  });
  run_lanes(wave, alu, wave.exec());
}

// Copies the shuffled source to a spare register. Returns the lanes to write.
u64 shuffle_source(Wave& wave, const LaneShuffle& shuffle, const Operand& source) {
  u64 readable = shuffle.reads_inactive ? wave.all_lanes : wave.exec(), found = 0;
  for (u32 word = 0; word < source.count; word++) {
    const u32* from = wave.vector(source.index + word);
    u32* to = wave.vector(Wave::spare_source + word);
    for (u32 lane = 0; lane < wave.lanes; lane++) {
      int other = shuffle.source_lane[lane];
      bool exists = other >= 0 && readable >> other & 1;
      to[lane] = exists ? from[other] : 0;
      found |= u64{exists} << lane;
    }
  }
  return wave.exec() & shuffle.written_lanes & (shuffle.zero_if_missing ? ~u64{0} : found);
}

// Most instructions take whole 32-bit registers to another, with no modifier.
bool is_plain(const VectorAlu& alu) {
  auto is_word = [](const Operand& operand) {
    return !is_64_bit(operand.format) && operand.format != Format::Mask && operand.kind != Kind::lane_index &&
           !operand.is_modified();
  };
  return alu.result.is_vector() && is_word(alu.result) && std::all_of(alu.sources, alu.sources + 3, is_word) &&
         !alu.flag_function && !alu.clamps && alu.scale == 1 && !alu.truth_table;
}

template <int source_count>
void run_plain(Wave& wave, const VectorAlu& alu) {
  if (wave.index_mode) return run_indexed(wave, alu);
  u64 exec = wave.exec();
  if (wave.flushes_f32) return run_lanes(wave, alu, exec);
  for (u32 first = 0; exec; first += block_size, exec >>= block_size) {
    Block fetched[3], block;
    auto source = [&](int i) {
      return i < source_count ? fetch_words(wave, alu.sources[i], first, fetched[i]) : nullptr;
    };
    u32 *row = wave.vector(alu.result.index) + first, mask = exec;
    alu.function(mask == ~0u ? row : block.words, source(0), source(1), source(2));
    if (mask != ~0u) copy_lanes(row, block.words, mask);
  }
}

template <int source_count>
Decoded make_plain(const VectorAlu& alu) {
  return make_instruction(Unit::vector, [alu](Wave& wave) { run_plain<source_count>(wave, alu); });
}

bool overlaps(const Operand& written, const Operand& read) {
  if (!read.is_vector() || written.index < read.index || written.index >= read.index + read.count) return false;
  return !written.keeps_rest || read.width == 32 || read.shift == written.shift;
}

}  // namespace

Decoded make_vector_alu(const VectorAlu& alu) {
  if (alu.result.is_scalar() || alu.flag.index == Wave::scc_register)
    return make_instruction(Unit::scalar, [alu](Wave& wave) { run_lanes(wave, alu, 1); });
  if (alu.shuffle) {
    VectorAlu rest = alu;
    rest.sources[0].index = Wave::spare_source;
    return make_instruction(Unit::vector, [rest, source = alu.sources[0]](Wave& wave) {
      run_lanes(wave, rest, shuffle_source(wave, *rest.shuffle, source));
    });
  }
  if (is_plain(alu))
    return alu.source_count == 1 ? make_plain<1>(alu) : alu.source_count == 2 ? make_plain<2>(alu) : make_plain<3>(alu);
  return make_instruction(Unit::vector, [alu](Wave& wave) {
    wave.index_mode ? run_indexed(wave, alu) : run_lanes(wave, alu, wave.exec());
  });
}

Decoded make_vector_alu(const VectorAlu& first, const VectorAlu& second) {
  VectorAlu early = first;
  Decoded move;
  auto is_overwritten = [&](const Operand& source) { return overlaps(first.result, source); };
  if (std::any_of(second.sources, second.sources + second.source_count, is_overwritten)) {
    early.result.index = Wave::spare_result;
    VectorAlu copy{.function = find_operation("mov_b32")->function,
                   .result = first.result,
                   .sources = {early.result},
                   .source_count = 1};
    copy.result.format = copy.sources[0].format = Format::B32;
    move = make_vector_alu(copy);
  }
  return make_instruction(
      Unit::vector, [a = make_vector_alu(early), b = make_vector_alu(second), move = std::move(move)](Wave& wave) {
        a->run(wave);
        b->run(wave);
        if (move) move->run(wave);
      });
}

}  // namespace emulator
