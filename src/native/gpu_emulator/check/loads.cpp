#include "check/loads.h"

#include <algorithm>
#include <bitset>

#include "isa/assembly.h"
#include "isa/program.h"

namespace emulator {
namespace {

constexpr int most_instructions_followed = 256;
constexpr u32 first_vector = 256;
using Registers = std::bitset<first_vector + Wave::vector_register_count>;

Registers registers_of(const Operand& operand) {
  if (!operand.is_vector() && !operand.is_scalar()) return {};
  return Registers((u64{1} << operand.count) - 1) << (operand.index + (operand.is_vector() ? first_vector : 0));
}

bool has_part(const Assembly& assembly, std::string_view words) {
  return std::ranges::any_of(split(assembly.name, '_'), [=](const auto& part) { return is_one_of(part, words); });
}

// The registers that hold a loaded value, and what has been done with it.
struct Value {
  Registers holders;
  bool is_stored = false, is_masked = false, is_used = false;

  void follow(const Assembly& assembly) {
    if (assembly.operands.empty()) return;
    bool stores = has_part(assembly, "store");
    bool has_result = !stores && !has_part(assembly, "cmp cmpx atomic mac fmac");
    Registers sources;
    for (const Operand& operand : std::span(assembly.operands).subspan(has_result)) sources |= registers_of(operand);
    Registers result = has_result ? registers_of(assembly.operands[0]) : Registers();
    if ((sources & holders).none())
      holders &= ~result;
    else if (stores)
      is_stored = true;
    else if (has_part(assembly, "mov accvgpr"))
      holders |= result;
    else if (has_part(assembly, "and or or3 bfi perm bitop3"))
      holders |= result, is_masked = true;
    else
      is_used = true;
    if (assembly.partner) follow(*assembly.partner);
  }
};

Fate find_fate(const Wave& wave, const Target& target) {
  auto take_apart = [&](const Instruction* each) { return Assembly(each->text, target, wave.lanes, 0); };
  const Instruction* at = wave.current;
  Assembly load = take_apart(at);
  if (!has_part(load, "load") || load.has("lds") || has_part(load, "lds")) return Fate::used;
  Value value{registers_of(load.operands[0])};
  for (int i = 0; i < most_instructions_followed && value.holders.any() && !value.is_used; i++) {
    at = &wave.program->after(*at);
    Assembly next = take_apart(at);
    if (!at->size || has_part(next, "endpgm branch setpc swappc call")) break;
    value.follow(next);
  }
  if (value.is_used || !value.is_stored) return Fate::used;
  return value.is_masked ? Fate::masked : Fate::copied;
}

}  // namespace

Fate fate_of_load(const Wave& wave, const Target& target) {
  if (wave.current->fate == Fate::unknown) wave.current->fate = find_fate(wave, target);
  return wave.current->fate;
}

}  // namespace emulator
