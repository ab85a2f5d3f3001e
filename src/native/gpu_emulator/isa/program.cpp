#include "isa/program.h"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include <algorithm>

#include "driver/page_table.h"
#include "isa/assembly.h"

namespace emulator {
namespace {

LLVMDisasmContextRef create_disassembler(const Target& target, u32 lanes) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
  });
  // Without real-true16, LLVM cannot read an instruction that names the high half of a register.
  std::string features = format("+wavefrontsize%u%s", lanes, target.generation() >= 11 ? ",+real-true16" : "");
  return LLVMCreateDisasmCPUFeatures("amdgcn-amd-amdhsa", target.name.c_str(), features.c_str(), nullptr, 0, nullptr,
                                     nullptr);
}

Decoded faulting(Fault fault) {
  return make_instruction(Unit::scalar, [fault](Wave&) { throw fault; });
}

// `exec` is the mask of active lanes.
bool writes_exec(const std::string& text) {
  return text.starts_with("v_cmpx") || contains(text, "saveexec") || contains(text.substr(0, text.find(',')), " exec");
}

bool removes_lanes(const std::string& text) {
  return writes_exec(text) && (text.starts_with("v_cmpx") || text.starts_with("s_and") || text.starts_with("s_xor"));
}

}  // namespace

Decoded decode(const Assembly& assembly) {
  for (auto family :
       {decode_control_flow, decode_scalar_alu, decode_cross_lane, decode_matrix, decode_memory, decode_vector_alu}) {
    Decoded instruction = family(assembly);
    if (!instruction) continue;
    assembly.check_modifiers();
    return instruction;
  }
  throw Fault{"this instruction is not emulated"};
}

Program::Program(const Target& target, u32 lanes, PageTable& pages)
    : target_(target), lanes_(lanes), pages_(pages), disassembler_(create_disassembler(target, lanes)) {
  if (!disassembler_) stop(status_cannot_run, "the SDK's LLVM has no disassembler for " + target.name);
}

Program::~Program() { LLVMDisasmDispose(disassembler_); }

const Instruction& Program::at(u64 address) {
  std::lock_guard lock(mutex_);
  Decoded& instruction = instructions_[address];
  if (!instruction) instruction = read(address);
  return *instruction;
}

bool Program::runs_without_lanes(const Instruction& instruction) {
  std::lock_guard lock(mutex_);
  auto [known, is_new] = runs_without_lanes_.try_emplace(instruction.address);
  if (is_new) known->second = finds_path_without_lanes(instruction.address);
  return known->second;
}

bool Program::finds_path_without_lanes(u64 address) const {
  // Goes back to where the straight code before it begins, in which the lanes do not change.
  u64 first = address;
  for (auto at = instructions_.find(address); at != instructions_.begin(); first = at->first) {
    const Instruction& before = *(--at)->second;
    const std::string& text = before.text;
    if (before.address + before.size != first) break;
    if (text.starts_with("s_cbranch_execnz") || removes_lanes(text)) return true;
    if (writes_exec(text) || contains(text, "branch") || contains(text, "pc_b64") || text == "s_endpgm") break;
  }
  return std::ranges::any_of(instructions_, [&](const auto& entry) {
    const Instruction& branch = *entry.second;
    if (!branch.text.starts_with("s_cbranch_execz")) return false;
    u64 target = branch.address + branch.size + 4 * i16(std::stoi(branch.text.substr(branch.text.find(' '))));
    return first <= target && target <= address;
  });
}

Decoded Program::read(u64 address) {
  u32 words[5] = {}, count = 0;
  for (; count < std::size(words) && address % 4 == 0 && pages_.find(address + 4 * count); count++)
    words[count] = pages_.at<u32>(address + 4 * count);
  char line[512];
  u32 size = LLVMDisasmInstruction(disassembler_, reinterpret_cast<u8*>(words), 4 * count, address, line, sizeof line);
  std::string text = size ? line + 1 : count ? format(".long %#010x", words[0]) : "none";

  Decoded instruction;
  try {
    if (!count) throw Fault{format("jump to %#lx, where there is no code", address)};
    if (!size) throw Fault{"this is no instruction of " + target_.name};
    instruction = decode(Assembly(text, target_, lanes_, words[0]));
  } catch (const Fault& fault) {
    instruction = faulting(fault);
  }
  instruction->address = address;
  instruction->size = size;
  instruction->text = std::move(text);
  return instruction;
}

}  // namespace emulator
