// Instruction selection expands the divisions that are left: all at -O0, those by a constant at -Oz, and those of 64
// bits. It has the two faults that division_in_ir.cpp describes, and a third: it takes the leading ones of an unsigned
// number for spare bits, so that 0xfffffff5 % 7 is computed as a float.
//
// https://github.com/llvm/llvm-project/pull/196418, https://github.com/llvm/llvm-project/pull/209711,
// https://github.com/llvm/llvm-project/pull/210348
//
// It learns more about ranges than the IR tells, so one operand is hidden from it unless the division is proved safe.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Target/TargetMachine.h>

#include "back_end.h"
#include "division.h"

using namespace llvm;

namespace amdgpu_corrections {

bool correct_division_in_isel(Function& function, const TargetMachine& target) {
  bool multiplies_for_constants =
      target.getOptLevel() != CodeGenOptLevel::None && !function.hasOptNone() && !function.hasMinSize();
  const DataLayout& layout = function.getDataLayout();
  auto divisions = scalar_divisions(function);
  for (BinaryOperator* division : divisions) {
    Value *numerator = division->getOperand(0), *divisor = division->getOperand(1);
    bool is_constant = isa<ConstantInt>(divisor);
    if (is_constant && multiplies_for_constants) continue;
    auto is_small = [&](const Value* value) {
      KnownBits known = computeKnownBits(value, layout);
      return known.countMaxActiveBits() <= exact_float_bits && (known.isNonNegative() || !is_signed(*division));
    };
    if (is_small(numerator) && is_small(divisor)) continue;
    // Hiding the operand of which less is known keeps more of the sound optimisations.
    bool hides_divisor = !is_constant && ComputeNumSignBits(divisor, layout) < ComputeNumSignBits(numerator, layout);
    hide_range(division, hides_divisor, 64);
  }
  return !divisions.empty();
}

}  // namespace amdgpu_corrections
