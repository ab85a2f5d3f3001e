// The device libraries choose their code by constants such as __oclc_ISA_version. At -O0 nothing removes the branches
// for other GPUs, and the back end stops at their instructions: `__syncthreads_count` on gfx10 and later gives "Invalid
// dpp_ctrl value". So those constants are folded here.
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/Local.h>

#include "back_end.h"

using namespace llvm;

namespace amdgpu_corrections {
namespace {

bool fold_one_constant(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    auto* load = dyn_cast<LoadInst>(&instruction);
    auto* global = load ? dyn_cast<GlobalVariable>(load->getPointerOperand()) : nullptr;
    if (!global || !global->getName().starts_with("__oclc_")) continue;
    if (!global->isConstant() || !global->hasDefinitiveInitializer() || global->getValueType() != load->getType())
      continue;
    replaceAndRecursivelySimplify(load, global->getInitializer());
    return true;
  }
  return false;
}

}  // namespace

bool remove_code_for_other_gpus(Function& function, const TargetMachine&) {
  bool changed = false;
  while (fold_one_constant(function)) changed = true;
  for (bool has_folded = changed; has_folded;) has_folded = removeUnreachableBlocks(function);
  return changed;
}

}  // namespace amdgpu_corrections
