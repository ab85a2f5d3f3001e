#include "isa/program.h"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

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
