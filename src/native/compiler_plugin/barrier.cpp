// MachineSink moves a load down into the branch that uses it, unless a store lies between. It overlooks fences and
// barriers, so a read of shared memory can end up after __syncthreads(), where other threads overwrite it. While that
// pass runs, each block's last such instruction gets an empty statement beside it that claims to store.
//
// https://github.com/llvm/llvm-project/pull/182000, https://github.com/llvm/llvm-project/issues/181708
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/IR/InlineAsm.h>

#include "back_end.h"
#include "machine_code.h"

using namespace llvm;

namespace amdgpu_corrections {
namespace {

const char barrier_mark[] = "; barrier";  // its address tells these statements from the program's own

}  // namespace

bool mark_barriers(MachineFunction& function) {
  const TargetInstrInfo& info = *function.getSubtarget().getInstrInfo();
  auto is_barrier = [&](const MachineInstr& each) {
    return each.hasUnmodeledSideEffects() && !each.isTerminator() && !info.isBasicBlockPrologue(each);
  };
  bool changed = false;
  for (MachineBasicBlock& block : function) {
    auto last = find_if(reverse(block), is_barrier);
    if (last == block.rend()) continue;
    BuildMI(block, std::next(last.getReverse()), DebugLoc(), info.get(TargetOpcode::INLINEASM))
        .addExternalSymbol(barrier_mark)
        .addImm(InlineAsm::Extra_HasSideEffects | InlineAsm::Extra_MayStore);
    changed = true;
  }
  return changed;
}

bool unmark_barriers(MachineFunction& function) {
  bool changed = false;
  for (MachineBasicBlock& block : function) {
    for (MachineInstr& instruction : make_early_inc_range(block)) {
      if (!instruction.isInlineAsm() || instruction.getOperand(0).getSymbolName() != barrier_mark) continue;
      instruction.eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

}  // namespace amdgpu_corrections
