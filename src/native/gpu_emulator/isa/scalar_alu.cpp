// Scalar integer instructions. Scalar floats use the vector unit's operations.
#include <algorithm>
#include <map>

#include "isa/assembly.h"
#include "isa/instruction.h"

namespace emulator {
namespace {

// What an operation works on. T is the type that the mnemonic ends with.
template <class T>
struct State {
  using Unsigned = std::make_unsigned_t<T>;
  static constexpr u32 bits = 8 * sizeof(T);

  T a, b;
  u64 result;  // begins as the destination's value
  bool scc;
  u32 outcomes;  // for a comparison: the relations that satisfy it

  // Most bitwise operations set SCC to whether their result is not zero.
  void set_tested(Unsigned value) { result = value, scc = value; }
  // Sets SCC to the carry, or for a signed type to the overflow.
  void set_checked(i64 exact) { result = exact, scc = exact != T(exact); }
  u32 shift() const { return b & (bits - 1); }
};

struct Operands {
  Operand result, a, b;
  u32 outcomes = 0;
  enum { none, save_exec, write_exec } exec = none;
};

template <class T, class Operation>
Decoded make_operation(const Operands& untyped) {
  Format format = sizeof(T) == 4 ? Format::B32 : std::is_signed_v<T> ? Format::I64 : Format::B64;
  Operands operands = untyped;
  operands.a = operands.a.as(format);
  operands.b = operands.b.as(format);
  return make_instruction(Unit::scalar, [operands](Wave& wave) {
    auto read = [&](const Operand& operand) { return T(sizeof(T) == 8 ? wave.read64(operand) : wave.read32(operand)); };
    auto write = [&](const Operand& operand, u64 value) {
      operand.count == 2 ? wave.write64(operand.index, value) : wave.write32(operand.index, value);
    };
    State<T> state{read(operands.a), read(operands.b), u64(read(operands.result)), bool(wave.scc()), operands.outcomes};
    Operation()(state);
    wave.scc() = state.scc;
    if (operands.exec) write(operands.b, state.result);
    write(operands.result, operands.exec == Operands::save_exec ? state.b : state.result);
  });
}

class Table {
 public:
  using Maker = Decoded (*)(const Operands&);

  // Registers each name for each type. Mnemonics that end in b32 or b64 count as unsigned.
  template <class... Types, class Operation>
  void add(const char* names, Operation) {
    (insert(names, std::is_signed_v<Types>, sizeof(Types), make_operation<Types, Operation>), ...);
  }

  Maker find(std::string name) const {
    replace(name, "_b32", "_u32");
    replace(name, "_b64", "_u64");
    auto found = makers_.find(name);
    return found == makers_.end() ? nullptr : found->second;
  }

 private:
  [[gnu::noinline]] void insert(const char* names, bool is_signed, int bytes, Maker maker) {
    for (const std::string& name : split(names, ' '))
      makers_[format("s_%s_%c%d", name.c_str(), is_signed ? 'i' : 'u', 8 * bytes)] = maker;
  }

  std::map<std::string, Maker> makers_;
};

void add_arithmetic(Table& table) {
  table.add<u32, i32>("add addk", [](auto& s) { s.set_checked(i64{s.a} + s.b); });
  table.add<u32, i32>("sub", [](auto& s) { s.set_checked(i64{s.a} - s.b); });
  table.add<u32>("addc", [](auto& s) { s.set_checked(i64{s.a} + s.b + s.scc); });
  table.add<u32>("subb", [](auto& s) { s.set_checked(i64{s.a} - s.b - s.scc); });
  table.add<u64>("add", [](auto& s) { s.result = s.a + s.b; });
  table.add<u64>("sub", [](auto& s) { s.result = s.a - s.b; });
  table.add<i32, u64>("mul mulk", [](auto& s) { s.result = s.a * s.b; });
  table.add<u32, i32>("mul_hi", [](auto& s) { s.result = i64{s.a} * s.b >> 32; });
  table.add<u32>("lshl1_add", [](auto& s) { s.set_checked(i64{s.a} * 2 + s.b); });
  table.add<u32>("lshl2_add", [](auto& s) { s.set_checked(i64{s.a} * 4 + s.b); });
  table.add<u32>("lshl3_add", [](auto& s) { s.set_checked(i64{s.a} * 8 + s.b); });
  table.add<u32>("lshl4_add", [](auto& s) { s.set_checked(i64{s.a} * 16 + s.b); });
  table.add<u32, i32>("min", [](auto& s) { s.scc = s.a < s.b, s.result = s.scc ? s.a : s.b; });
  table.add<u32, i32>("max", [](auto& s) { s.scc = s.a > s.b, s.result = s.scc ? s.a : s.b; });
  table.add<i32>("abs", [](auto& s) { s.set_tested(std::abs(i64{s.a})); });
  table.add<i32>("absdiff", [](auto& s) { s.set_tested(std::abs(i64{s.a - s.b})); });
  table.add<u32, i32, u64>("cmp cmpk", [](auto& s) {
    s.scc = s.outcomes & (s.a < s.b ? less : s.a == s.b ? equal : greater);
  });
}

void add_logic(Table& table) {
  table.add<u32, i32, u64>("mov movk", [](auto& s) { s.result = s.a; });
  table.add<u32, i32, u64>("cmov cmovk", [](auto& s) { s.result = s.scc ? s.a : s.result; });
  table.add<u32, u64>("cselect", [](auto& s) { s.result = s.scc ? s.a : s.b; });
  table.add<u32, u64>("not", [](auto& s) { s.set_tested(~s.a); });
  table.add<u32, u64>("and", [](auto& s) { s.set_tested(s.a & s.b); });
  table.add<u32, u64>("or", [](auto& s) { s.set_tested(s.a | s.b); });
  table.add<u32, u64>("xor", [](auto& s) { s.set_tested(s.a ^ s.b); });
  table.add<u32, u64>("nand", [](auto& s) { s.set_tested(~(s.a & s.b)); });
  table.add<u32, u64>("nor", [](auto& s) { s.set_tested(~(s.a | s.b)); });
  table.add<u32, u64>("xnor", [](auto& s) { s.set_tested(~(s.a ^ s.b)); });
  table.add<u32, u64>("andn1", [](auto& s) { s.set_tested(~s.a & s.b); });
  table.add<u32, u64>("andn2", [](auto& s) { s.set_tested(s.a & ~s.b); });
  table.add<u32, u64>("orn1", [](auto& s) { s.set_tested(~s.a | s.b); });
  table.add<u32, u64>("orn2", [](auto& s) { s.set_tested(s.a | ~s.b); });
}

void add_bit_operations(Table& table) {
  table.add<u32, u64>("lshl", [](auto& s) { s.set_tested(s.a << s.shift()); });
  table.add<u32, u64, i32, i64>("lshr ashr", [](auto& s) { s.set_tested(s.a >> s.shift()); });
  table.add<u32, u64>("bfm", [](auto& s) { s.result = ((u64{1} << (s.a & (s.bits - 1))) - 1) << s.shift(); });
  table.add<u32, u64, i32, i64>("bfe", [](auto& s) {
    u32 unused = s.bits - std::min<u32>(bit_field(s.b, 16, 7), +s.bits);
    s.set_tested(unused == s.bits ? 0 : s.a >> s.shift() << unused >> unused);
  });
  table.add<u32, u64>("brev", [](auto& s) {
    s.result = 0;
    for (u32 bit = 0; bit < s.bits; bit++) s.result = s.result << 1 | (s.a >> bit & 1);
  });
  table.add<u32, u64>("bcnt0_i32", [](auto& s) { s.set_tested(std::popcount(~s.a)); });
  table.add<u32, u64>("bcnt1_i32", [](auto& s) { s.set_tested(std::popcount(s.a)); });
  table.add<u32, u64>("ff0_i32", [](auto& s) { s.result = ~s.a ? std::countr_one(s.a) : -1; });
  table.add<u32, u64>("ff1_i32 ctz_i32", [](auto& s) { s.result = s.a ? std::countr_zero(s.a) : -1; });
  table.add<u32, u64>("flbit_i32 clz_i32", [](auto& s) { s.result = s.a ? std::countl_zero(s.a) : -1; });
  table.add<i32, i64>("flbit cls flbit_i32 cls_i32", [](auto& s) {
    u64 differing = s.a < 0 ? ~s.a : s.a;
    s.result = differing ? s.bits - std::bit_width(differing) : -1;
  });
  table.add<u32, u64>("bitset0", [](auto& s) { s.result &= ~(u64{1} << (s.a & (s.bits - 1))); });
  table.add<u32, u64>("bitset1", [](auto& s) { s.result |= u64{1} << (s.a & (s.bits - 1)); });
  table.add<u32, u64>("bitcmp0", [](auto& s) { s.scc = !(s.a >> s.shift() & 1); });
  table.add<u32, u64>("bitcmp1", [](auto& s) { s.scc = s.a >> s.shift() & 1; });
  table.add<i32>("sext_i8", [](auto& s) { s.result = i8(s.a); });
  table.add<i32>("sext_i16", [](auto& s) { s.result = i16(s.a); });
  table.add<u32>("pack_ll", [](auto& s) { s.result = (s.a & 0xffff) | s.b << 16; });
  table.add<u32>("pack_lh", [](auto& s) { s.result = (s.a & 0xffff) | (s.b & 0xffff0000); });
  table.add<u32>("pack_hl", [](auto& s) { s.result = s.a >> 16 | s.b << 16; });
  table.add<u32>("pack_hh", [](auto& s) { s.result = s.a >> 16 | (s.b & 0xffff0000); });
}

const Table& table() {
  static const Table* built = [] {
    auto* all = new Table;
    add_arithmetic(*all);
    add_logic(*all);
    add_bit_operations(*all);
    return all;
  }();
  return *built;
}

// Moves between registers, one of which is indexed by M0.
Decoded decode_relative_move(const Assembly& assembly) {
  Operand to = assembly.operand(0), from = assembly.operand(1).as(Format::B64);
  if (to.count == 1) from = assembly.operand(1).as(Format::B32);
  return make_instruction(Unit::scalar, [=, moves_source = contains(assembly.name, "movrels")](Wave& wave) {
    Operand source = from, result = to;
    Operand& moved = moves_source ? source : result;
    if (u64{moved.index} + wave.m0() + moved.count > Wave::vcc_register) throw Fault{"M0 points past the registers"};
    moved.index += wave.m0();
    result.count == 2 ? wave.write64(result.index, wave.read64(source))
                      : wave.write32(result.index, wave.read32(source));
  });
}

}  // namespace

Decoded decode_scalar_alu(const Assembly& assembly) {
  std::string name = assembly.name;
  if (!name.starts_with("s_") || contains(name, "_f32") || contains(name, "_f16")) return nullptr;
  if (is_one_of(name, "s_movrels_b32 s_movrels_b64 s_movreld_b32 s_movreld_b64")) return decode_relative_move(assembly);

  Operands operands;
  std::vector<std::string> parts = split(name, '_');
  if (parts[1] == "cmp" || parts[1] == "cmpk") {
    operands.outcomes = relations(parts[2]);
    name = "s_cmp_" + parts[3];
  }
  if (parts[1] == "sext") name = "s_sext_" + parts[3] + "_i32";
  replace(name, "_b32_b16", "_b32");
  if (replace(name, "_saveexec", "")) operands.exec = Operands::save_exec;
  if (replace(name, "_wrexec", "")) operands.exec = Operands::write_exec;
  Table::Maker make = table().find(name);
  if (!make) return nullptr;

  std::vector<Operand> list;
  for (size_t i = 0; i < assembly.operands.size(); i++) list.push_back(assembly.operand(i));
  if (parts[1].ends_with('k') && parts[1] != "pack")
    list.back() = Operand::constant(name.ends_with("i32") ? i16(assembly.immediate) : assembly.immediate);
  if (contains(name, "cmp")) list.insert(list.begin(), Operand::scalar(Wave::zero_register));
  if (is_one_of(parts[1], "addk mulk")) list.push_back(list[0]);
  if (operands.exec) list.push_back(Operand::scalar(Wave::exec_register, name.ends_with("64") ? 2 : 1));
  list.resize(3);
  operands.result = list[0], operands.a = list[1], operands.b = list[2];
  return make(operands);
}

}  // namespace emulator
