// Reads selected instructions. LLVM installs no header with the GPU's opcodes, so they are known by their names.
#pragma once

#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

#include <optional>

namespace amdgpu_corrections {

inline llvm::StringRef name_of(const llvm::MachineInstr& instruction) {
  return instruction.getMF()->getSubtarget().getInstrInfo()->getName(instruction.getOpcode());
}

// The 32 bits of an operand from bit `offset` on, if the back end could fold them to a constant.
inline std::optional<uint32_t> constant_in(const llvm::MachineOperand& operand, unsigned offset = 0,
                                           unsigned depth = 0) {
  if (operand.isImm() && offset < 64) return operand.getImm() >> offset;
  if (!operand.isReg() || !operand.getReg().isVirtual() || depth > 8) return {};
  const llvm::MachineRegisterInfo& registers = operand.getParent()->getMF()->getRegInfo();
  const llvm::TargetRegisterInfo& layout = *registers.getTargetRegisterInfo();
  const llvm::MachineInstr* definition = registers.getUniqueVRegDef(operand.getReg());
  if (!definition) return {};
  if (operand.getSubReg()) offset += layout.getSubRegIdxOffset(operand.getSubReg());
  auto source = [&](unsigned index, unsigned start = 0) {
    return constant_in(definition->getOperand(index), offset - start, depth + 1);
  };

  if (definition->isRegSequence()) {
    for (unsigned i = 1; i < definition->getNumOperands(); i += 2) {
      unsigned part = definition->getOperand(i + 1).getImm(), start = layout.getSubRegIdxOffset(part);
      if (start <= offset && offset + 32 <= start + layout.getSubRegIdxSize(part)) return source(i, start);
    }
    return {};
  }
  if (definition->isCopy()) return source(1);
  llvm::StringRef name = name_of(*definition);
  name.consume_back("_e32") || name.consume_back("_e64") || name.consume_back("_IMM_PSEUDO") ||
      name.consume_back("_PSEUDO");
  name.consume_front("S_") || name.consume_front("V_");
  if (name == "MOV_B32" || name == "MOV_B64" || name == "READFIRSTLANE_B32") return source(1);
  if (name != "NOT_B32" && name != "AND_B32" && name != "OR_B32" && name != "XOR_B32") return {};
  std::optional<uint32_t> a = source(1), b = name == "NOT_B32" ? ~0u : source(2);
  if (name == "AND_B32" && (a == 0u || b == 0u)) return 0;
  if (!a || !b) return {};
  return name == "AND_B32" ? *a & *b : name == "OR_B32" ? *a | *b : *a ^ *b;
}

}  // namespace amdgpu_corrections
