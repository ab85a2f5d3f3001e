// Instruction selection merges (x + y) + carry into one addition, even where the carry out of it is used, which then
// also counts an overflow of x + y. The same goes for subtraction, and for the high half of a 64-bit number to which a
// 32-bit one is added. So the wide operand of such an operation is hidden.
//
// https://github.com/llvm/llvm-project/pull/204362
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include "back_end.h"
#include "opaque.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace amdgpu_corrections {
namespace {

// What the instruction adds to that operand, or subtracts from it, if it asks for the carry.
Value* other_term(Instruction& instruction, unsigned operand) {
  Value *own = instruction.getOperand(operand), *other = instruction.getOperand(1 - operand), *term;
  if (auto* checked = dyn_cast<BinaryOpIntrinsic>(&instruction))
    return !checked->isSigned() && checked->getBinaryOp() != Instruction::Mul ? other : nullptr;
  bool compares_with_sum =
      own->getType()->isIntegerTy(64) && cast<ICmpInst>(instruction).isUnsigned() &&
      match(other, m_CombineOr(m_c_Add(m_Specific(own), m_Value(term)), m_Sub(m_Specific(own), m_Value(term))));
  return compares_with_sum ? term : nullptr;
}

}  // namespace

bool correct_carries(Function& function, const TargetMachine&) {
  bool changed = false;
  for (Instruction& instruction : instructions(function)) {
    if (!isa<BinaryOpIntrinsic, ICmpInst>(instruction)) continue;
    for (unsigned operand : {0, 1}) {
      Value* value = instruction.getOperand(operand);
      if (!value->getType()->isIntegerTy(32) && !value->getType()->isIntegerTy(64)) continue;
      Value* term = other_term(instruction, operand);
      if (!term || is_plain(value) || isa<ZExtInst>(value)) continue;
      // The highest word gets nothing but a carry.
      unsigned narrow = value->getType()->isIntegerTy(64) ? 32 : 1;
      if (computeKnownBits(term, function.getDataLayout()).countMaxActiveBits() > narrow) continue;
      IRBuilder<> builder(&instruction);
      instruction.setOperand(operand, opaque(builder, value));
      changed = true;
    }
  }
  return changed;
}

}  // namespace amdgpu_corrections
