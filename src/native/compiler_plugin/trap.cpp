// On gfx1100 to gfx1103 a trap is expanded into several blocks. If it ends its block, as in `if (i >= n) abort();`, the
// back end then skips the blocks that follow, and later stops at their pseudo-instructions with "Unsupported
// instruction". An empty statement after the trap leads it down its other, sound path.
//
// https://github.com/llvm/llvm-project/pull/174774, https://github.com/llvm/llvm-project/issues/208912
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Target/TargetMachine.h>

#include "back_end.h"

using namespace llvm;

namespace amdgpu_corrections {

bool correct_traps(Function& function, const TargetMachine& target) {
  bool changed = false;
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call || (call->getIntrinsicID() != Intrinsic::trap && call->getIntrinsicID() != Intrinsic::ubsantrap))
      continue;
    if (!target.getSubtargetImpl(function)->checkFeatures("+priv-enabled-trap2-nop-bug")) return false;
    IRBuilder<> builder(call->getNextNode());
    builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), false), "", "", /*hasSideEffects=*/true));
    changed = true;
  }
  return changed;
}

}  // namespace amdgpu_corrections
