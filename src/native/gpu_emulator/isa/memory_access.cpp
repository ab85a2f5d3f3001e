#include "isa/memory_access.h"

#include <algorithm>
#include <cstring>

#include "check/checker.h"
#include "driver/page_table.h"
#include "isa/blocks.h"

namespace emulator {
namespace {

[[noreturn]] void outside(const char* space, u32 offset, u32 bytes, u32 size, u32 lane) {
  throw Fault{format("access outside %s: %u bytes at offset %d of %u bytes", space, bytes, offset, size), int(lane)};
}

// Compilers may widen a load as far as its alignment allows.
u64 lds_limit(const Wave& wave, bool writes) { return writes ? wave.lds.size() : align_up(wave.lds.size(), 16); }

u8* in_lds(const Wave& wave, u32 offset, u32 bytes, bool writes, u32 lane) {
  // rocFFT's idle lanes read beyond the end, and use nothing of it. A lane that does use it shows the poison.
  if (!writes && offset >= lds_limit(wave, writes)) return wave.lds.data() + lds_limit(wave, writes);
  if (u64{offset} + bytes > lds_limit(wave, writes)) outside("LDS", offset, bytes, wave.lds.size(), lane);
  return wave.lds.data() + offset;
}

u8* in_scratch(const Wave& wave, u32 offset, u32 bytes, u32 lane) {
  if (u64{offset} + bytes > wave.scratch_size) outside("the thread's scratch", offset, bytes, wave.scratch_size, lane);
  return wave.scratch + size_t{lane} * wave.scratch_size + offset;
}

const u32* register_or_zeros(const Wave& wave, const Operand& operand, u32 word = 0) {
  static constexpr u32 zeros[64] = {};
  return operand.is_vector() && word < operand.count ? wave.vector(operand.index + word) : zeros;
}

// Places all lanes at once in a piece of host memory, by their offsets into it. Returns those for which it is too
// small.
template <class Offset>
u64 place_together(const Wave& wave, u8* piece, u32 size, u32 bytes, Places& places, Offset offset_of) {
  if (size < bytes) return wave.all_lanes;
  u64 outside = 0;
  for (u32 first = 0; first < wave.lanes; first += block_size) {
    Block offsets, is_outside;
    for_block([&](u32 lane) { offsets.words[lane] = offset_of(size_t{first} + lane); });
    for_block([&](u32 lane) { is_outside.words[lane] = offsets.words[lane] > size - bytes ? -1 : 0; });
    for_block([&, at = places.at + first](u32 lane) { at[lane] = piece + offsets.words[lane]; });
    outside |= u64{to_mask(is_outside)} << first;
  }
  return outside;
}

// Compilers widen an aligned load, and do a narrow atomic on the word around it.
bool is_widened(const Allocation& allocation, u64 address, const Access& access) {
  u32 alignment = std::min(std::bit_ceil(access.bytes), 16u);
  bool overlaps = address + access.bytes > allocation.address && address < allocation.address + allocation.size;
  return (!access.writes || access.is_atomic) && overlaps && address % alignment == 0;
}

[[gnu::cold]] void out_of_bounds(const Wave& wave, const Allocation& allocation, u64 address, const Access& access,
                                 u32 lane) {
  if (is_widened(allocation, address, access)) return;
  if (access.writes)
    throw Fault{"write outside an allocation: " + allocation.describe(address, access.bytes), int(lane)};
  if (wave.checker) wave.checker->read_outside(wave, allocation, address, access.bytes, lane);
}

// The lanes mostly use the same chunk as the first. Their addresses are `start` plus the pair in `low` and `high`.
void locate_in_memory(const Wave& wave, u64 start, const u32* low, const u32* high, const Access& access,
                      Places& places) {
  auto pair_of = [=](u32 lane) { return low[lane] | u64{high[lane]} << 32; };
  u32 leader = std::countr_zero(places.whole);
  const Allocation& allocation = wave.pages->allocation_at(start + pair_of(leader), access.bytes, leader);
  u64 chunk = (start + pair_of(leader) - allocation.address) & -Allocation::chunk_size;
  u64 origin = allocation.address + chunk - start;
  u64 size = chunk < allocation.size ? std::min(Allocation::chunk_size, allocation.size - chunk) : 0;
  u32 origin_low = origin, origin_high = origin >> 32;
  u64 others = place_together(wave, allocation.host + chunk, size, access.bytes, places, [=](size_t lane) {
    return (low[lane] - origin_low) | (high[lane] - (low[lane] < origin_low) != origin_high ? ~0u : 0);
  });
  if (u64 together = places.whole & ~others; together && wave.checker)
    wave.checker->before_access(wave, allocation, places.at, together, access);
  for_each_lane(places.whole & others,
                [&](u32 lane) { places.at[lane] = locate_in_memory(wave, start + pair_of(lane), access, lane); });
}

void locate_in_lds(const Wave& wave, u32 start, const u32* offsets, u32 stride, u32 bytes, bool writes,
                   Places& places) {
  u32 limit = lds_limit(wave, writes);
  auto offset_of = [=](size_t lane) { return start + offsets[lane] + u32(lane) * stride; };
  u64 wrong = places.whole & place_together(wave, wave.lds.data(), limit, bytes, places, offset_of);
  // Hardware reads zeros outside LDS and drops writes. Tensile's kernels count on that, and aim at this offset for it.
  constexpr u32 on_purpose = 0xf00000, reach = 0x20000;
  for_each_lane(wrong, [&](u32 lane) {
    if (offset_of(lane) - on_purpose < reach)
      places.cut |= u64{1} << lane, places.bytes_inside[lane] = 0;
    else
      places.at[lane] = in_lds(wave, offset_of(lane), bytes, writes, lane);
  });
  places.whole &= ~places.cut;
  places.lds = places.whole;
}

// Returns the lanes that use scratch.
u64 locate_in_buffer(Wave& wave, const Addressing& addressing, const Access& access, Places& places) {
  u32 bytes = access.bytes;
  const u32* descriptor = wave.scalars + addressing.base.index;
  const u32 *offsets = register_or_zeros(wave, addressing.per_lane),
            *records = register_or_zeros(wave, addressing.record);
  u32 scalar_offset = wave.read32(addressing.buffer_offset);
  if (descriptor[3] & buffer_is_scratch) {
    // The scalar parts count the bytes of the whole wave.
    u32 start = (descriptor[0] + scalar_offset) / wave.lanes + addressing.offset;
    for_each_lane(places.whole,
                  [&](u32 lane) { places.at[lane] = in_scratch(wave, start + offsets[lane], bytes, lane); });
    return places.whole;
  }
  u64 base = bit_field(wave.pair(addressing.base.index), 0, 48), stride = bit_field(descriptor[1], 16, 14),
      limit = descriptor[2];
  if (descriptor[1] >> 31) throw Fault{"swizzled buffers are not emulated"};
  for_each_lane(places.whole, [&](u32 lane) {
    u64 offset = u64{offsets[lane]} + addressing.offset + scalar_offset, inside = bytes;
    if (stride && addressing.record.is_vector())
      inside = records[lane] < limit ? bytes : 0;
    else if (offset + bytes > limit)
      inside = offset < limit ? (limit - offset) / 4 * 4 : 0;
    Access part = access;
    part.bytes = inside;
    if (inside) places.at[lane] = locate_in_memory(wave, base + stride * records[lane] + offset, part, lane);
    if (inside < bytes) places.cut |= u64{1} << lane, places.bytes_inside[lane] = inside;
  });
  places.whole &= ~places.cut;
  return 0;
}

// LDS has 32 banks of 4 bytes, and serves as many lanes at once as ask for 128 bytes. Each further word that these
// need from the busiest bank is a conflict.
u32 bank_conflicts(const Wave& wave, const Places& places, u64 lanes, u32 bytes) {
  u32 words = std::bit_ceil(divide_up(bytes, 4)), together = 32 / words, conflicts = 0;
  for (u32 first = 0; first < wave.lanes; first += together) {
    u32 seen[32][32], counts[32] = {};
    for_each_lane(bit_field(lanes, first, together) << first, [&](u32 lane) {
      u32 start = (places.at[lane] - wave.lds.data()) / 4;
      for (u32 word = start; word < start + divide_up(bytes, 4); word++) {
        u32 *in_bank = seen[word % 32], &count = counts[word % 32];
        if (std::find(in_bank, in_bank + count, word) == in_bank + count) in_bank[count++] = word;
      }
    });
    conflicts += std::max(*std::max_element(counts, counts + 32), 1u) - 1;
  }
  return conflicts;
}

void count(const Wave& wave, const Places& places, u32 bytes, bool writes) {
  Counters& counters = *wave.counters;
  counters.lds_bytes += bytes * std::popcount(places.lds);
  if (places.lds) counters.lds_bank_conflicts += bank_conflicts(wave, places, places.lds, bytes);
  counters.scratch_bytes += bytes * std::popcount(places.scratch);
  u64& global = writes ? counters.global_bytes_written : counters.global_bytes_read;
  global += bytes * std::popcount(places.whole & ~places.lds & ~places.scratch);
  for_each_lane(places.cut, [&](u32 lane) { global += places.bytes_inside[lane]; });
}

// A wave that polls global memory gives way as if it slept.
void notice_polling(Wave& wave, const Places& places, u32 bytes) {
  u64 lanes = places.whole & ~places.lds & ~places.scratch;
  if (!lanes) return;
  Wave::LastAccess now{wave.current, places.at[std::countr_zero(lanes)], 0}, &last = wave.last_access;
  if (now.instruction == last.instruction && now.place == last.place) {
    std::memcpy(&now.value, now.place, std::min<size_t>(bytes, sizeof now.value));
    if (now.value == last.value) wave.state = Wave::State::sleeping;
  }
  last = now;
}

// Up to 16 bytes move in one access, since kernels use plain loads and stores of that size as atomics.
typedef u32 Unaligned4 __attribute__((aligned(1)));
typedef u64 Unaligned8 __attribute__((aligned(1)));
typedef u32 Unaligned16 __attribute__((vector_size(16), aligned(1)));

// The words in the registers are `stride` apart.
template <u32 words>
void load_lane(const u8* from, u32* to, size_t stride) {
  if constexpr (words == 4) {
    Unaligned16 value = *reinterpret_cast<const volatile Unaligned16*>(from);
    for (u32 i = 0; i < 4; i++) to[i * stride] = value[i];
  } else if constexpr (words == 2) {
    u64 value = *reinterpret_cast<const volatile Unaligned8*>(from);
    to[0] = value, to[stride] = value >> 32;
  } else {
    for (u32 i = 0; i < words; i++) to[i * stride] = reinterpret_cast<const Unaligned4*>(from)[i];
  }
}

template <u32 words>
void store_lane(u8* to, const u32* from, size_t stride) {
  if constexpr (words == 4)
    *reinterpret_cast<volatile Unaligned16*>(to) =
        Unaligned16{from[0], from[stride], from[2 * stride], from[3 * stride]};
  else if constexpr (words == 2)
    *reinterpret_cast<volatile Unaligned8*>(to) = from[0] | u64{from[stride]} << 32;
  else
    for (u32 i = 0; i < words; i++) reinterpret_cast<Unaligned4*>(to)[i] = from[i * stride];
}

// Faster than `for_each_lane` when the mask has all lanes.
template <class Action>
void for_each_whole_lane(const Wave& wave, const Places& places, Action action) {
  if (places.whole != wave.all_lanes) return for_each_lane(places.whole, action);
#pragma GCC unroll 4
  for (size_t lane = 0, lanes = wave.lanes & -block_size; lane < lanes; lane++) action(lane);
}

template <u32 words>
void load_words(const Wave& wave, const Places& places, u32 data) {
  u32* rows = wave.vector(data);
  size_t lanes = wave.lanes;
  for_each_whole_lane(wave, places,
                      [=, &places](size_t lane) { load_lane<words>(places.at[lane], rows + lane, lanes); });
  for_each_lane(places.cut, [&](u32 lane) {
    u8 padded[4 * words] = {};
    std::copy_n(places.at[lane], places.bytes_inside[lane], padded);
    load_lane<words>(padded, rows + lane, lanes);
  });
}

template <u32 words>
void store_words(const Wave& wave, const Places& places, u32 data) {
  const u32* rows = wave.vector(data);
  size_t lanes = wave.lanes;
  for_each_whole_lane(wave, places,
                      [=, &places](size_t lane) { store_lane<words>(places.at[lane], rows + lane, lanes); });
  for_each_lane(places.cut, [&](u32 lane) {
    u8 all[4 * words];
    store_lane<words>(all, rows + lane, lanes);
    std::copy_n(all, places.bytes_inside[lane], places.at[lane]);
  });
}

template <class T>
void load_narrow(const Wave& wave, const Places& places, const Transfer& transfer) {
  u32 *row = wave.vector(transfer.data), shift = transfer.shift;
  u32 field = transfer.is_half ? 0xffff << shift : ~0u, kept = transfer.clears_other_half ? 0 : ~field;
  for_each_lane(places.whole, [&](u32 lane) {
    T value;
    std::memcpy(&value, places.at[lane], sizeof value);
    row[lane] = (row[lane] & kept) | (u32(value) << shift & field);
  });
  for_each_lane(places.cut, [&](u32 lane) { row[lane] &= kept; });
}

template <class T>
void store_narrow(const Wave& wave, const Places& places, const Transfer& transfer) {
  for_each_lane(places.whole, [&, row = wave.vector(transfer.data)](u32 lane) {
    T value = row[lane] >> transfer.shift;
    std::memcpy(places.at[lane], &value, sizeof value);
  });
}

void load(const Wave& wave, const Places& places, const Transfer& transfer) {
  switch (transfer.bytes) {
    case 1: return (transfer.sign_extends ? load_narrow<i8> : load_narrow<u8>)(wave, places, transfer);
    case 2: return (transfer.sign_extends ? load_narrow<i16> : load_narrow<u16>)(wave, places, transfer);
    case 4: return load_words<1>(wave, places, transfer.data);
    case 8: return load_words<2>(wave, places, transfer.data);
    case 12: return load_words<3>(wave, places, transfer.data);
    default: return load_words<4>(wave, places, transfer.data);
  }
}

void store(const Wave& wave, const Places& places, const Transfer& transfer) {
  switch (transfer.bytes) {
    case 1: return store_narrow<u8>(wave, places, transfer);
    case 2: return store_narrow<u16>(wave, places, transfer);
    case 4: return store_words<1>(wave, places, transfer.data);
    case 8: return store_words<2>(wave, places, transfer.data);
    case 12: return store_words<3>(wave, places, transfer.data);
    default: return store_words<4>(wave, places, transfer.data);
  }
}

}  // namespace

u8* locate_in_memory(const Wave& wave, u64 address, const Access& access, u32 lane) {
  const Allocation& allocation = wave.pages->allocation_at(address, access.bytes, lane);
  u8* at[64];
  at[lane] = allocation.place_of(address);
  if (address < allocation.address || address - allocation.address + access.bytes > allocation.size)
    out_of_bounds(wave, allocation, address, access, lane);
  if (wave.checker && address - allocation.address < allocation.size)
    wave.checker->before_access(wave, allocation, at, u64{1} << lane, access);
  return at[lane];
}

void locate(Wave& wave, const Addressing& addressing, const Access& access, Places& places) {
  u64 active = places.whole = wave.exec();
  u32 bytes = access.bytes;
  bool writes = access.writes;
  places.cut = places.lds = places.scratch = 0;
  const u32 *low = register_or_zeros(wave, addressing.per_lane),
            *high = register_or_zeros(wave, addressing.per_lane, 1);
  u64 start = wave.read64(addressing.base) + addressing.offset;
  if (!active) return;

  switch (addressing.space) {
    case Space::global: locate_in_memory(wave, start, low, high, access, places); break;
    case Space::lds: locate_in_lds(wave, start, low, addressing.lane_stride, bytes, writes, places); break;
    case Space::scratch:
      for_each_lane(places.scratch = active,
                    [&](u32 lane) { places.at[lane] = in_scratch(wave, start + low[lane], bytes, lane); });
      break;
    case Space::buffer: places.scratch = locate_in_buffer(wave, addressing, access, places); break;
    case Space::flat:
      for_each_lane(active, [&](u32 lane) {
        u64 address = start + (low[lane] | u64{high[lane]} << 32), bit = u64{1} << lane;
        if (high[lane] == lds_aperture >> 32)
          places.at[lane] = in_lds(wave, address, bytes, writes, lane), places.lds |= bit;
        else if (high[lane] == scratch_aperture >> 32)
          places.at[lane] = in_scratch(wave, address, bytes, lane), places.scratch |= bit;
        else
          places.at[lane] = locate_in_memory(wave, address, access, lane);
      });
  }
  if (wave.counters) count(wave, places, bytes, writes);
  if (access.reads) notice_polling(wave, places, bytes);
}

Decoded make_load(const std::vector<Transfer>& transfers) {
  return make_instruction(transfers[0].addressing.unit(), [=](Wave& wave) {
    // A load may overwrite its own address.
    Places places[2];
    for (size_t i = 0; i < transfers.size(); i++) {
      Access access{.bytes = transfers[i].bytes, .reads = true};
      locate(wave, transfers[i].addressing, access, places[i]);
      if (wave.checker) wave.checker->after_access(wave, places[i], access);
    }
    for (size_t i = 0; i < transfers.size(); i++) load(wave, places[i], transfers[i]);
  });
}

Decoded make_store(const std::vector<Transfer>& transfers) {
  return make_instruction(transfers[0].addressing.unit(), [=](Wave& wave) {
    for (const Transfer& transfer : transfers) {
      Places places;
      Access access{.bytes = transfer.bytes, .writes = true};
      locate(wave, transfer.addressing, access, places);
      store(wave, places, transfer);
      if (wave.checker) wave.checker->after_access(wave, places, access);
    }
  });
}

}  // namespace emulator
