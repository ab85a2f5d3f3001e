// When optimising, AMDGPUCodeGenPrepare expands most divisions, and takes short cuts if it finds both operands narrow.
//
// - It divides up to 24 bits as floats, and beyond 22 bits some quotients come out one too high.
//   https://github.com/llvm/llvm-project/pull/201186, https://github.com/llvm/llvm-project/pull/202753
// - It cuts the quotient to the operands' width, so that (short)-32768 / (short)-1 gives -32768, and likewise
//   (long)INT_MIN / (long)-1. https://github.com/llvm/llvm-project/pull/203436
//
// This runs just before that pass and asks the same questions, so it changes only the divisions that could go wrong.
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>

#include "back_end.h"
#include "division.h"

using namespace llvm;

namespace amdgpu_corrections {
namespace {

constexpr unsigned float_short_cut_bits = 24;

struct Range {
  unsigned bits;  // with the sign, in a signed division
  bool may_be_negative;
};

Range range_of(const BinaryOperator& division, unsigned operand, AssumptionCache& assumptions) {
  const Value* value = division.getOperand(operand);
  const DataLayout& layout = division.getDataLayout();
  KnownBits known = computeKnownBits(value, layout, &assumptions, &division);
  if (!is_signed(division)) return {known.countMaxActiveBits(), false};
  return {ComputeMaxSignificantBits(value, layout, &assumptions, &division), !known.isNonNegative()};
}

bool depends_on(const Value* value, const SmallPtrSetImpl<const Value*>& others, unsigned depth = 0) {
  if (others.contains(value)) return true;
  auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction || isa<LoadInst>(instruction) || depth > MaxAnalysisRecursionDepth) return false;
  // LLVM's own analysis looks only one step into a wide phi.
  unsigned next = instruction->getNumOperands() > 4 ? std::max(depth + 1, MaxAnalysisRecursionDepth) : depth + 1;
  return any_of(instruction->operands(), [&](const Value* operand) { return depends_on(operand, others, next); });
}

void negate_for_minus_one(BinaryOperator* division) {
  IRBuilder<> builder(division->getNextNode());
  Value* is_minus_one = builder.CreateICmpEQ(division->getOperand(1), Constant::getAllOnesValue(division->getType()));
  Value* quotient =
      builder.Insert(SelectInst::Create(is_minus_one, builder.CreateNeg(division->getOperand(0)), division));
  division->replaceUsesWithIf(quotient, [&](Use& use) { return use.getUser() != quotient; });
}

}  // namespace

bool correct_division_in_ir(Function& function, const TargetMachine&) {
  auto divisions = scalar_divisions(function);
  AssumptionCache assumptions(function);
  SmallPtrSet<const Value*, 8> expanded;
  // The back end goes in this order too.
  for (BinaryOperator* division : reverse(divisions)) {
    unsigned width = division->getType()->getIntegerBitWidth(), sign = is_signed(*division);
    if (isa<Constant>(division->getOperand(1)) && width <= 32) continue;  // left to instruction selection
    Range numerator = range_of(*division, 0, assumptions), divisor = range_of(*division, 1, assumptions);
    unsigned bits = std::max(numerator.bits, divisor.bits);

    if (bits > exact_float_bits + sign && bits <= float_short_cut_bits) {
      bits = float_short_cut_bits + 1;
      division = hide_range(division, 0, bits - sign);
    } else if (depends_on(division, expanded)) {
      // In a loop, an operand may come from a division that is expanded first, and then looks narrower than now.
      division = hide_range(division, 0, bits - sign);
    }

    bool cuts_quotient = bits < width && (bits <= float_short_cut_bits || bits == 32);
    bool may_overflow = numerator.bits == bits && numerator.may_be_negative && divisor.may_be_negative;
    if (division->getOpcode() == Instruction::SDiv && cuts_quotient && may_overflow) negate_for_minus_one(division);
    expanded.insert(division);
  }
  return !divisions.empty();
}

}  // namespace amdgpu_corrections
