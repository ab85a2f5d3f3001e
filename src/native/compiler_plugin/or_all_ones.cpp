// SIFoldOperands folds x | -1 to x. It meets one where a pair of words was split late, as in {a, -1} | {255, a}.
// Here both operands become -1, which it folds rightly.
//
// https://github.com/llvm/llvm-project/pull/189655
#include "back_end.h"
#include "machine_code.h"

using namespace llvm;

namespace amdgpu_corrections {

bool correct_or_with_all_ones(MachineFunction& function) {
  bool changed = false;
  for (MachineBasicBlock& block : function) {
    for (MachineInstr& instruction : block) {
      if (StringRef name = name_of(instruction); name != "V_OR_B32_e64" && name != "S_OR_B32") continue;
      MachineOperand &a = instruction.getOperand(1), &b = instruction.getOperand(2);
      if (constant_in(a) != ~0u && constant_in(b) != ~0u) continue;
      a.ChangeToImmediate(-1);
      b.ChangeToImmediate(-1);
      changed = true;
    }
  }
  return changed;
}

}  // namespace amdgpu_corrections
