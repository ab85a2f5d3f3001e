// The entry of the library that clang loads with -fpass-plugin, and lld with --load-pass-plugin.
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>

#include "corrections.h"

using namespace llvm;

namespace {

struct RefuseMixedUnions : PassInfoMixin<RefuseMixedUnions> {
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module& module, ModuleAnalysisManager&) {
    if (std::string error = amdgpu_corrections::find_mixed_unions(module); !error.empty())
      module.getContext().emitError(error);
    return PreservedAnalyses::all();
  }
};

// The check comes first in a link, because the optimiser deletes a call that does not fit its callee.
void register_check(PassBuilder& builder) {
  builder.registerFullLinkTimeOptimizationEarlyEPCallback(
      [](ModulePassManager& passes, OptimizationLevel) { passes.addPass(RefuseMixedUnions()); });
  builder.registerPipelineEarlySimplificationEPCallback(
      [](ModulePassManager& passes, OptimizationLevel, ThinOrFullLTOPhase phase) {
        if (phase == ThinOrFullLTOPhase::ThinLTOPostLink) passes.addPass(RefuseMixedUnions());
      });
}

}  // namespace

extern "C" [[gnu::visibility("default")]] PassPluginLibraryInfo llvmGetPassPluginInfo() {
  amdgpu_corrections::correct_back_end();
  return {LLVM_PLUGIN_API_VERSION, "amdgpu-corrections", "1", register_check};
}
