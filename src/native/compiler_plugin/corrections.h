// Corrections for faults of LLVM 22 that give wrong GPU code. The SDK's drivers load them as plugins, and comgr links
// them.
#pragma once

#include <string>

namespace llvm {
class Module;
}

namespace amdgpu_corrections {

// Each of these lasts for the rest of the process, and may be called again.
void correct_front_end();
void correct_back_end();

// Takes a module that was linked from several objects and is not yet optimised. Returns an error message if a call
// and its callee disagree on how to pass a union, and otherwise an empty string.
std::string find_mixed_unions(const llvm::Module& module);

// The attribute of each function that was compiled with the correction for unions.
inline constexpr char unions_in_memory[] = "amdgpu-unions-in-memory";

}  // namespace amdgpu_corrections
