// On gfx8, SIFoldOperands makes room for a large constant in an addition or subtraction by choosing its short form,
// which cannot saturate. So x > 1000 ? x - 1000 : 0 wraps around. Here such a constant is kept in its register.
//
// No report of this is known.
#include <llvm/CodeGen/MachineInstrBuilder.h>

#include "back_end.h"
#include "machine_code.h"

using namespace llvm;

namespace amdgpu_corrections {

bool correct_saturation(MachineFunction& function) {
  constexpr unsigned first_source = 2, second_source = 3, clamp = 4, largest_inline_constant = 64;
  MachineRegisterInfo& registers = function.getRegInfo();
  const MCInstrDesc& fence = function.getSubtarget().getInstrInfo()->get(TargetOpcode::ARITH_FENCE);
  bool changed = false;
  for (MachineBasicBlock& block : function) {
    for (MachineInstr& instruction : block) {
      StringRef name = name_of(instruction);
      if (name != "V_ADD_CO_U32_e64" && name != "V_SUB_CO_U32_e64" && name != "V_SUBREV_CO_U32_e64") continue;
      if (!instruction.getOperand(clamp).getImm()) continue;
      for (unsigned index : {first_source, second_source}) {
        MachineOperand& source = instruction.getOperand(index);
        if (!source.isReg() || constant_in(source).value_or(0) <= largest_inline_constant) continue;
        Register fenced = registers.cloneVirtualRegister(source.getReg());
        BuildMI(block, instruction, instruction.getDebugLoc(), fence, fenced).addReg(source.getReg());
        source.setReg(fenced);
        changed = true;
      }
    }
  }
  return changed;
}

}  // namespace amdgpu_corrections
