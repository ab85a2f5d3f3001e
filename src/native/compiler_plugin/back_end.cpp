// Puts the corrections into the code generator. There they see what it sees, whichever optimiser ran before, and leave
// no trace in bitcode files.
#include "back_end.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/Pass.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>
#include <llvm/Transforms/Utils.h>

#include "corrections.h"

using namespace llvm;

namespace amdgpu_corrections {
namespace {

class IrPass : public FunctionPass {
 public:
  using Correction = bool (*)(Function&, const TargetMachine&);

  IrPass(const TargetMachine& target, std::initializer_list<Correction> corrections)
      : FunctionPass(id_), target_(target), corrections_(corrections) {}

  StringRef getPassName() const override { return "AMDGPU corrections"; }
  void getAnalysisUsage(AnalysisUsage& usage) const override {
    if (target_.getOptLevel() != CodeGenOptLevel::None) usage.setPreservesCFG();  // see remove_code_for_other_gpus
  }
  bool runOnFunction(Function& function) override {
    bool changed = false;
    for (Correction correct : corrections_) changed |= correct(function, target_);
    return changed;
  }

 private:
  static inline char id_;
  const TargetMachine& target_;
  std::vector<Correction> corrections_;
};

class MachinePass : public MachineFunctionPass {
 public:
  using Correction = bool (*)(MachineFunction&);

  MachinePass(std::initializer_list<Correction> corrections) : MachineFunctionPass(id_), corrections_(corrections) {}

  StringRef getPassName() const override { return "AMDGPU corrections"; }
  void getAnalysisUsage(AnalysisUsage& usage) const override {
    usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(usage);
  }
  bool runOnMachineFunction(MachineFunction& function) override {
    bool changed = false;
    for (Correction correct : corrections_) changed |= correct(function);
    return changed;
  }

 private:
  static inline char id_;
  std::vector<Correction> corrections_;
};

// Each pass that is named here occurs once in the code generator.
void insert_passes(TargetMachine& target, PassManagerBase&, TargetPassConfig* passes) {
  // Mesa may share this LLVM in one process. It compiles for another OS, and is left alone.
  if (target.getTargetTriple().getOS() != Triple::AMDHSA) return;
  // From here to instruction selection, only the control flow changes.
  passes->insertPass(&LowerSwitchID,
                     new IrPass(target, {correct_division_in_isel, correct_dot_products, correct_multiply_add,
                                         correct_carries, correct_sign_bytes, correct_traps}));
  passes->insertPass(&FinalizeISelID, new MachinePass({correct_half_registers}));
  if (target.getOptLevel() == CodeGenOptLevel::None) {
    passes->insertPass(&LowerSwitchID, new IrPass(target, {remove_code_for_other_gpus}));
    return;
  }
  // The last before AMDGPUCodeGenPrepare.
  passes->insertPass(&ExternalAAWrapperPass::ID, new IrPass(target, {correct_division_in_ir}));
  // MachineSink runs between these two, and SIFoldOperands and SIPeepholeSDWA after them.
  passes->insertPass(&OptimizePHIsLegacyID, new MachinePass({mark_barriers}));
  passes->insertPass(&PeepholeOptimizerLegacyID, new MachinePass({unmark_barriers, correct_or_with_all_ones,
                                                                  correct_saturation, correct_short_shifts}));
}

}  // namespace

void correct_back_end() { static RegisterTargetPassConfigCallback registration(insert_passes); }

}  // namespace amdgpu_corrections
