// On gfx8 and gfx9 a 16-bit signed shift clears the high half of its register. SIPeepholeSDWA merges a shift by 8 into
// its user as a byte that is sign-extended to 32 bits, so (unsigned short)(x >> 8) + y is wrong for a negative x. The
// GPU reads four bits of the amount, so a shift by 24 is the same instruction, and is not merged.
//
// https://github.com/llvm/llvm-project/pull/198491
#include "back_end.h"
#include "machine_code.h"

using namespace llvm;

namespace amdgpu_corrections {

bool correct_short_shifts(MachineFunction& function) {
  bool changed = false;
  for (MachineBasicBlock& block : function) {
    for (MachineInstr& instruction : block) {
      if (StringRef name = name_of(instruction); name != "V_ASHRREV_I16_e32" && name != "V_ASHRREV_I16_e64") continue;
      if (constant_in(instruction.getOperand(1)) != 8u) continue;
      instruction.getOperand(1).ChangeToImmediate(24);
      changed = true;
    }
  }
  return changed;
}

}  // namespace amdgpu_corrections
