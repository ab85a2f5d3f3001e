// On gfx11 some patterns of instruction selection pass a word through a 16-bit register. The optimiser usually merges
// the two copies, but at -O0 the high half is lost, as in __builtin_bswap64. Here the second copy reads the word
// itself.
//
// No report of this is known. https://github.com/llvm/llvm-project/pull/219733 would mend patterns of the same kind.
#include "back_end.h"
#include "machine_code.h"

using namespace llvm;

namespace amdgpu_corrections {

bool correct_half_registers(MachineFunction& function) {
  MachineRegisterInfo& registers = function.getRegInfo();
  const TargetRegisterInfo& layout = *registers.getTargetRegisterInfo();
  auto bits = [&](const MachineOperand& operand) -> unsigned {
    if (!operand.isReg() || !operand.getReg().isVirtual()) return 0;
    if (operand.getSubReg()) return layout.getSubRegIdxSize(operand.getSubReg());
    return layout.getRegSizeInBits(operand.getReg(), registers);
  };
  auto copies = [&](const MachineInstr* copy, unsigned from, unsigned to) {
    return copy && copy->isCopy() && bits(copy->getOperand(1)) == from && bits(copy->getOperand(0)) == to;
  };
  bool changed = false;
  for (MachineBasicBlock& block : function) {
    for (MachineInstr& widening : block) {
      if (!copies(&widening, 16, 32)) continue;
      MachineOperand& half = widening.getOperand(1);
      const MachineInstr* narrowing = registers.getUniqueVRegDef(half.getReg());
      if (!copies(narrowing, 32, 16) || !narrowing->getOperand(1).getSubReg()) continue;
      half.setReg(narrowing->getOperand(1).getReg());
      half.setSubReg(narrowing->getOperand(1).getSubReg());
      registers.clearKillFlags(half.getReg());
      changed = true;
    }
  }
  return changed;
}

}  // namespace amdgpu_corrections
