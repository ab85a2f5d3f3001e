// The corrections that run among the code generator's own passes. Each returns whether it changed the function.
#pragma once

namespace llvm {
class Function;
class MachineFunction;
class TargetMachine;
}  // namespace llvm

namespace amdgpu_corrections {

bool correct_division_in_ir(llvm::Function& function, const llvm::TargetMachine& target);
bool correct_division_in_isel(llvm::Function& function, const llvm::TargetMachine& target);
bool correct_dot_products(llvm::Function& function, const llvm::TargetMachine& target);
bool correct_multiply_add(llvm::Function& function, const llvm::TargetMachine& target);
bool correct_carries(llvm::Function& function, const llvm::TargetMachine& target);
bool correct_sign_bytes(llvm::Function& function, const llvm::TargetMachine& target);
bool correct_traps(llvm::Function& function, const llvm::TargetMachine& target);
bool remove_code_for_other_gpus(llvm::Function& function, const llvm::TargetMachine& target);

bool correct_half_registers(llvm::MachineFunction& function);
bool mark_barriers(llvm::MachineFunction& function);
bool unmark_barriers(llvm::MachineFunction& function);
bool correct_or_with_all_ones(llvm::MachineFunction& function);
bool correct_saturation(llvm::MachineFunction& function);
bool correct_short_shifts(llvm::MachineFunction& function);

}  // namespace amdgpu_corrections
