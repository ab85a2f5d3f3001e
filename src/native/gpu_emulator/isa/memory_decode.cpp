// From the text of a memory instruction to what it moves, and between where.
#include <cstring>

#include "driver/page_table.h"
#include "isa/assembly.h"
#include "isa/memory_access.h"

namespace emulator {
namespace {

// There are no caches to steer.
void ignore_cache_policy(const Assembly& assembly) {
  for (const char* modifier : {"glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "th", "scope", "nv"})
    assembly.has(modifier);
}

// The size and signedness in a name such as global_load_d16_hi_i8. False if a part of the name is not known.
bool read_type(const std::vector<std::string>& parts, size_t first, Transfer& transfer) {
  transfer.bytes = 0;
  for (const std::string& part : std::span(parts).subspan(first)) {
    if (is_one_of(part, "b8 u8 i8 b16 u16 i16 b32 b64 b96 b128 b256 b512")) {
      transfer.bytes = std::atoi(&part[1]) / 8;
      transfer.sign_extends = part[0] == 'i';
    } else if (part == "d16") {
      transfer.is_half = true;
    } else if (part == "hi") {
      transfer.shift = 16;
    } else if (!is_one_of(part, "2addr stride64 addtid lds")) {
      return false;
    }
  }
  return transfer.bytes;
}

// s_load and s_buffer_load.
Decoded decode_scalar_load(const Assembly& assembly, const std::vector<std::string>& parts) {
  bool from_buffer = parts[1] == "buffer";
  Transfer type{};
  if (parts[1 + from_buffer] != "load" || !read_type(parts, 2 + from_buffer, type)) return nullptr;
  u32 result = assembly.operand(0).index, base = assembly.operand(1).index, bytes = type.bytes;
  Operand offset = assembly.operand(2);
  i64 fixed_offset = assembly.number("offset") + offset.value;
  offset.value = 0;
  return make_instruction(Unit::scalar, [=, sign_extends = type.sign_extends](Wave& wave) {
    u32 step = std::min(bytes, 4u), down = 32 - 8 * step;
    u64 start = wave.pair(base), position = fixed_offset + wave.read32(offset), limit = -1;
    if (from_buffer) {
      limit = wave.scalars[base + 2] * std::max<u64>(bit_field(start, 48, 14), 1);
      start = bit_field(start, 0, 48);
    }
    u64 address = (start + position) & -u64{step};
    u32 inside = !from_buffer ? bytes : position < limit ? std::min<u64>(bytes, limit - position) : 0;
    u32 words[16] = {};
    u32 lane = std::countr_zero(wave.exec()) % 64;
    if (inside) std::memcpy(words, locate_in_memory(wave, address, {.bytes = inside, .reads = true}, lane), inside);
    if (sign_extends) words[0] = i32(words[0] << down) >> down;
    if (result != Wave::zero_register) std::memcpy(wave.scalars + result, words, std::max(bytes, 4u));
    if (wave.counters) wave.counters->scalar_bytes += inside;
  });
}

// Reads the operands that make an address. The vector part is operand `vector`, and the scalar parts begin at `scalar`.
Addressing read_addressing(const Assembly& assembly, Space space, size_t vector, size_t scalar) {
  Addressing addressing{.space = space, .per_lane = assembly.operand(vector), .offset = i32(assembly.number("offset"))};
  if (space == Space::lds || space == Space::flat) return addressing;
  addressing.base = assembly.operand(scalar);
  if (space != Space::buffer) return addressing;
  addressing.buffer_offset = assembly.operand(scalar + 1);
  if (assembly.has("idxen")) {
    addressing.record = addressing.per_lane;
    addressing.per_lane = assembly.has("offen") ? Operand::vector(addressing.record.index + 1) : Operand();
  }
  assembly.has("offen");
  return addressing;
}

// M0 and the lane's index give the place in LDS.
Addressing lds_by_lane(i32 offset, u32 stride) {
  return {.space = Space::lds, .base = Operand::scalar(Wave::m0_register), .offset = offset, .lane_stride = stride};
}

Decoded decode_load_to_lds(const Assembly& assembly, Space space, Transfer from) {
  from.addressing = read_addressing(assembly, space, 0, 1);
  from.data = Wave::spare_source;
  Transfer to{lds_by_lane(from.addressing.offset, from.bytes > 4 ? 16 : 4), from.data, std::max(from.bytes, 4u)};
  return make_instruction(Unit::memory, [load = make_load({from}), store = make_store({to})](Wave& wave) {
    load->run(wave);
    store->run(wave);
  });
}

Decoded decode_transfer(const Assembly& assembly, Space space, const std::vector<std::string>& parts) {
  bool loads = parts[1] == "load";
  Transfer transfer{};
  if (!read_type(parts, 2, transfer)) return nullptr;
  if (assembly.has("lds") || parts[2] == "lds") return loads ? decode_load_to_lds(assembly, space, transfer) : nullptr;
  bool by_lane = parts[2] == "addtid";
  if (by_lane && space != Space::lds) return nullptr;

  size_t data = loads || by_lane || space == Space::buffer ? 0 : 1;
  transfer.addressing =
      by_lane ? lds_by_lane(assembly.number("offset"), 4) : read_addressing(assembly, space, 1 - data, 2);
  transfer.data = assembly.operand(data).index;
  if (assembly.operand(data).shift) transfer.shift = 16;
  // With ECC a register cannot be written in part, and Tensile's kernels count on the zeros.
  transfer.clears_other_half = assembly.target.sramecc;
  std::vector<Transfer> transfers = {transfer};

  if (parts[2] == "2addr") {
    u32 unit = transfer.bytes * (parts[3] == "stride64" ? 64 : 1);
    transfers.push_back(transfer);
    transfers[0].addressing.offset = assembly.number("offset0") * unit;
    transfers[1].addressing.offset = assembly.number("offset1") * unit;
    transfers[1].data = loads ? transfer.data + transfer.bytes / 4 : assembly.operand(2).index;
  }
  return loads ? make_load(transfers) : make_store(transfers);
}

// Before gfx11 the type is part of the operation's name, or is left out: smin, fmax_x2, add.
std::string atomic_operation(std::string name) {
  replace(name, "csub", "sub_clamp");
  if (name.ends_with("32") || name.ends_with("64") || name.ends_with("16")) return name;
  const char* size = replace(name, "_x2", "") ? "64" : "32";
  if (is_one_of(name, "smin smax umin umax fmin fmax fcmpswap"))
    return name.substr(1) + '_' + (name[0] == 's' ? 'i' : name[0]) + size;
  return name + "_u" + size;
}

Decoded decode_atomic(const Assembly& assembly, Space space) {
  bool returns = assembly.has("glc") || assembly.has("sc0") || contains(assembly.word("th"), "RETURN") ||
                 contains(assembly.word("th"), "_RT_");
  Atomic atomic{.operation = atomic_operation(assembly.name.substr(assembly.name.find("atomic_") + 7))};
  // A buffer's atomic returns in its data register. The others name one more register.
  size_t first = space != Space::buffer && returns, data = space == Space::buffer ? 0 : first + 1;
  atomic.addressing = read_addressing(assembly, space, space == Space::buffer ? 1 : first, first + 2);
  atomic.data = assembly.operand(data);
  atomic.compared = Operand::vector(atomic.data.index + atomic.data.count / 2);
  if (returns) atomic.result = assembly.operand(0);
  // From gfx942 and gfx12 on, an atomic whose scope is one GPU is done in that GPU's cache.
  bool has_cache_for_it = assembly.target.is_cdna3_or_later() || assembly.target.generation() >= 12;
  atomic.goes_over_pcie = !has_cache_for_it || assembly.has("sc1") || assembly.word("scope") == "SCOPE_SYS";
  return make_atomic(atomic);
}

Decoded decode_lds_atomic(const Assembly& assembly) {
  Atomic atomic{.operation = assembly.name.substr(3)};
  size_t first = replace(atomic.operation, "_rtn", "");
  if (first) atomic.result = assembly.operand(0);
  if (assembly.operands.size() < first + 2) return nullptr;
  atomic.addressing = read_addressing(assembly, Space::lds, first, 0);
  atomic.data = assembly.operand(first + 1);
  atomic.compared = assembly.operands.back();
  // gfx11 renamed this one, and swapped its operands.
  if (replace(atomic.operation, "cmpst_", "cmpswap_")) std::swap(atomic.data, atomic.compared);
  replace(atomic.operation, "cmpstore", "cmpswap");
  replace(atomic.operation, "wrxchg", "swap");
  replace(atomic.operation, "storexchg", "swap");
  return make_atomic(atomic);
}

}  // namespace

Decoded decode_memory(const Assembly& assembly) {
  std::vector<std::string> parts = split(assembly.name, '_');
  if (parts.size() < 2) return nullptr;
  if (parts[0] == "s" && parts.size() > 2) return ignore_cache_policy(assembly), decode_scalar_load(assembly, parts);
  const std::pair<const char*, Space> spaces[] = {{"global", Space::global},
                                                  {"flat", Space::flat},
                                                  {"scratch", Space::scratch},
                                                  {"buffer", Space::buffer},
                                                  {"ds", Space::lds}};
  for (auto [prefix, space] : spaces) {
    if (parts[0] != prefix) continue;
    ignore_cache_policy(assembly);
    // What flushes or invalidates a cache is part of a fence.
    if (contains(assembly.name, "_inv") || contains(assembly.name, "_wb")) {
      assembly.ignore_modifiers();
      return make_instruction(Unit::memory, [](Wave&) { std::atomic_thread_fence(std::memory_order_seq_cst); });
    }
    if (parts[1] == "load" || parts[1] == "store") return decode_transfer(assembly, space, parts);
    if (parts[1] == "atomic") return decode_atomic(assembly, space);
    if (space == Space::lds) return decode_lds_atomic(assembly);
  }
  return nullptr;
}

}  // namespace emulator
