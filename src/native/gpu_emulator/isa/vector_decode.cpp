// From the text of a vector instruction to an operation, its operands and their modifiers.
#include <cstring>

#include "isa/assembly.h"
#include "isa/vector_alu.h"

namespace emulator {
namespace {

const Operation& operation_named(const std::string& name) {
  const Operation* operation = find_operation(name);
  if (!operation) throw Fault{"this instruction is not emulated"};
  return *operation;
}

// An instruction's operands while their modifiers are gathered. `finish` gives them their formats.
struct Draft {
  const Assembly& assembly;
  std::string name;
  Operation operation;
  VectorAlu alu;

  // The sources begin at operand `first_source`.
  Draft(const Assembly& text, const std::string& operation_name, size_t first_source)
      : assembly(text), name(operation_name), operation(operation_named(name)) {
    if (assembly.operands.size() > first_source + operation.source_count) throw Fault{"this form is not emulated"};
    for (size_t i = first_source; i < assembly.operands.size(); i++) add_source(assembly.operand(i));
    if (operation.result == Format::Mask) {
      alu.flag_function = operation.function;
      assembly.has("clamp");  // only decides whether a NaN raises an exception
      return;
    }
    alu.result = assembly.operand(0);
    alu.scale = assembly.has("div") ? 0.5 : assembly.number("mul", 1);
    constexpr u32 ieee_mode = 1 << 9, makes_f32_denormals = 1 << 5, makes_other_denormals = 1 << 7;
    if (assembly.target.generation() < 12)
      alu.modes_without_scale =
          ieee_mode | (operation.result == Format::F32 ? makes_f32_denormals : makes_other_denormals);
    alu.clamps = assembly.has("clamp") && is_float(operation.result);
    if (alu.scale != 1 && !is_float(operation.result)) throw Fault{"this form is not emulated"};
    bool saturates = assembly.has("clamp") && !alu.clamps;
    alu.function = saturates ? operation_named(name + ":clamp").function : operation.function;
  }

  void add_source(const Operand& source) { alu.sources[alu.source_count++] = source; }

  VectorAlu finish() const {
    VectorAlu done = alu;
    if (done.source_count != operation.source_count) throw Fault{"this form is not emulated"};
    if (done.result.kind != Operand::Kind::none) done.result = done.result.as(operation.result);
    for (int i = 0; i < done.source_count; i++) done.sources[i] = done.sources[i].as(operation.sources[i]);
    return done;
  }
};

// Sub-dword addressing (SDWA): BYTE_n, WORD_n or DWORD.
void select_field(Operand& operand, std::string_view selection) {
  if (selection.empty() || selection == "DWORD") return;
  operand.width = selection.starts_with("BYTE") ? 8 : 16;
  operand.shift = operand.width * (selection.back() - '0');
}

// Whether a 16-bit result leaves the other half of its register alone, or clears it.
bool keeps_other_half(const Draft& draft) {
  int generation = draft.assembly.target.generation();
  if (generation != 9) return generation > 9;
  bool has_op_sel = draft.operation.source_count == 3 && !contains(draft.name, "legacy");
  return has_op_sel || is_one_of(draft.name, "add_i16 sub_i16") || draft.name.starts_with("cvt_pk") ||
         draft.name.starts_with("ashr_pk");
}

void select_parts(Draft& draft) {
  const Assembly& assembly = draft.assembly;
  VectorAlu& alu = draft.alu;
  std::vector<int> high = assembly.list("op_sel");
  for (int i = 0; i < alu.source_count && i < int(high.size()); i++) {
    if (high[i] && !is_16_bit(draft.operation.sources[i])) throw Fault{"this form is not emulated"};
    if (high[i]) alu.sources[i].select_half(true);
  }
  if (int(high.size()) > alu.source_count && high.back() && is_16_bit(draft.operation.result))
    alu.result.select_half(true);
  alu.result.keeps_rest = keeps_other_half(draft);

  if (assembly.has("byte_sel")) alu.sources[0].width = 8, alu.sources[0].shift = 8 * assembly.number("byte_sel");
  select_field(alu.sources[0], assembly.word("src0_sel"));
  select_field(alu.sources[1], assembly.word("src1_sel"));
  select_field(alu.result, assembly.word("dst_sel"));
  if (assembly.word("dst_unused") == "UNUSED_SEXT") throw Fault{"this form is not emulated"};
  if (assembly.has("dst_unused")) alu.result.keeps_rest = assembly.word("dst_unused") == "UNUSED_PRESERVE";
  alu.shuffle = decode_shuffle(assembly);
}

// v_cmp, v_cmpx, and s_cmp of floats.
VectorAlu decode_comparison(const Assembly& assembly) {
  std::vector<std::string> parts = split(assembly.name, '_');
  const std::string &condition = parts[2], &type = parts[3];
  bool names_result = assembly.operands.size() == 3;
  Draft draft(assembly, condition == "class" ? "cmp_class_" + type : "cmp_" + type, names_result);
  select_parts(draft);
  if (condition != "class") draft.add_source(Operand::constant(relations(condition)));
  draft.alu.flag =
      names_result ? assembly.operand(0) : Operand::scalar(parts[0] == "s" ? Wave::scc_register : Wave::zero_register);
  draft.alu.flag_sets_exec = parts[1] == "cmpx";
  return draft.finish();
}

// A multiply-add whose sources are each f32 or a half, and whose result is f32 or a half.
VectorAlu decode_mixed(const Assembly& assembly, const std::string& name) {
  Draft draft(assembly, name.substr(0, 3) + "_f32", 1);
  u32 is_half = assembly.bits("op_sel_hi"), is_high = assembly.bits("op_sel");
  for (int i = 0; i < 3; i++) {
    if (!(is_half >> i & 1)) continue;
    draft.operation.sources[i] = Format::F16;
    draft.alu.sources[i].select_half(is_high >> i & 1);
  }
  if (name.ends_with("f16")) {
    draft.operation.result = Format::F16;
    draft.alu.result.select_half(contains(name, "mixhi"));
    draft.alu.result.keeps_rest = true;
  }
  draft.alu.shuffle = decode_shuffle(assembly);
  return draft.finish();
}

// One half of a packed instruction, whose halves are 16 bits of a register or the registers of a pair.
VectorAlu decode_packed_half(const Assembly& assembly, bool high) {
  std::string name = assembly.name.substr(std::strlen("v_pk_"));
  bool moves = name == "mov_b32";  // each half takes one of the sources, as an "or" with zero would
  Draft draft(assembly, moves ? "or_b32" : name, 1);
  VectorAlu& alu = draft.alu;
  if (name == "fmac_f16") draft.add_source(alu.result);
  u32 takes_high = high && !moves ? assembly.bits("op_sel_hi", 7) : assembly.bits("op_sel");
  u32 negates = assembly.bits(high ? "neg_hi" : "neg_lo");
  bool in_pairs = !is_16_bit(draft.operation.result);
  for (int i = 0; i < alu.source_count; i++) {
    Operand& source = alu.sources[i];
    bool upper = takes_high >> i & 1;
    if (!in_pairs)
      source.select_half(upper);
    else if (source.kind != Operand::Kind::constant)
      source.index += upper, source.count = 1;
    else if (upper)
      source = Operand::constant(source.notation == Operand::Notation::integer ? source.value >> 32 : 0);
    source.negated = negates >> i & 1;
  }
  if (moves) assembly.has("op_sel_hi"), alu.sources[!high] = Operand::constant(0);
  if (in_pairs)
    alu.result.index += high;
  else
    alu.result.select_half(high), alu.result.keeps_rest = true;
  return draft.finish();
}

// Operands that the text leaves out.
void add_implied_source(Draft& draft) {
  if (draft.alu.source_count == draft.operation.source_count) return;
  if (draft.name.starts_with("mbcnt"))
    draft.add_source({.kind = Operand::Kind::lane_index});
  else if (draft.name.starts_with("cndmask"))
    draft.add_source(Operand::scalar(Wave::vcc_register));
  else
    draft.add_source(draft.alu.result);  // it accumulates
}

void negate_dot_sources(const Assembly& assembly, VectorAlu& alu) {
  u32 low = assembly.bits("neg_lo"), high = assembly.bits("neg_hi");
  for (int i = 0; i < 2; i++) alu.sources[i].flipped_bits ^= (low >> i & 1) << 15 | (high >> i & 1) << 31;
  if (low & 4) alu.sources[2].flipped_bits ^= 0x80000000;
}

VectorAlu decode_ordinary(const Assembly& assembly) {
  std::string name = assembly.name.substr(assembly.name.starts_with("v_s_") ? 4 : 2);
  bool converts_high_half = replace(name, "cvt_hi_", "cvt_");
  if (name.starts_with("dot") && contains(name, "_iu")) {
    u32 is_signed = assembly.bits("neg_lo");
    replace(name, "iu", std::string{is_signed & 1 ? 'i' : 'u', is_signed & 2 ? 'i' : 'u'});
  }
  if (assembly.target.has_fnuz_fp8() && find_operation(name + ":fnuz")) name += ":fnuz";
  const Operation* flag = find_operation(name + ":flag");

  Draft draft(assembly, name, flag ? 2 : 1);
  if (name.starts_with("bitop3")) draft.alu.truth_table = assembly.number("bitop3");
  if (flag) draft.alu.flag = assembly.operand(1);
  if (flag && draft.alu.flag.index != Wave::zero_register) draft.alu.flag_function = flag->function;
  if (converts_high_half) draft.alu.sources[0].select_half(true);
  select_parts(draft);
  add_implied_source(draft);
  VectorAlu alu = draft.finish();
  if (name.starts_with("dot2_f32")) negate_dot_sources(assembly, alu);
  return alu;
}

}  // namespace

Decoded decode_vector_alu(const Assembly& assembly) {
  if (!assembly.name.starts_with("v_") && !assembly.name.starts_with("s_")) return nullptr;
  std::string name = assembly.name.substr(2);
  if (assembly.partner) return make_vector_alu(decode_ordinary(assembly), decode_ordinary(*assembly.partner));
  if (name.starts_with("cmp")) return make_vector_alu(decode_comparison(assembly));
  if (name.starts_with("fma_mix") || name.starts_with("mad_mix")) return make_vector_alu(decode_mixed(assembly, name));
  if (name.starts_with("pk_"))
    return make_vector_alu(decode_packed_half(assembly, false), decode_packed_half(assembly, true));
  return make_vector_alu(decode_ordinary(assembly));
}

}  // namespace emulator
