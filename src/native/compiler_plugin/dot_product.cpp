// Instruction selection turns a sum of products of bytes into v_dot4, and checks too little:
//
// - It takes any operation for an addition, so a * b + (c * d - e) adds e.
//   https://github.com/llvm/llvm-project/pull/198412
// - It cuts a 64-bit sum to 32 bits. https://github.com/llvm/llvm-project/pull/216015
// - It takes x & 0x3ff for a byte. No report of this is known.
//
// A factor of each such product is hidden from it. Sums that it gets right keep their v_dot4.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Target/TargetMachine.h>

#include "back_end.h"
#include "opaque.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace amdgpu_corrections {
namespace {

bool is_byte(const Value* value, const DataLayout& layout) {
  return computeKnownBits(value, layout).countMaxActiveBits() <= 8 || ComputeMaxSignificantBits(value, layout) <= 8;
}

// It accepts a number if it can trace the lowest byte, and cannot trace the next.
bool passes_for_byte(const Value* value) {
  while (isa<TruncInst, ZExtInst, SExtInst, FreezeInst>(value)) value = cast<Instruction>(value)->getOperand(0);
  uint64_t mask;
  if (match(value, m_And(m_Value(), m_ConstantInt(mask)))) return (mask & 0xff) == 0xff && (mask & 0xff00) != 0xff00;
  return match(value, m_Or(m_Value(), m_Value())) || match(value, m_Shr(m_SExt(m_Value()), m_ConstantInt()));
}

bool is_only_added(const Value* value) {
  return value->getType()->getScalarSizeInBits() <= 32 && all_of(value->users(), [](const User* user) {
           if (isa<TruncInst, ZExtInst, SExtInst, FreezeInst>(user)) return is_only_added(user);
           return isa<PHINode, StoreInst>(user) || match(user, m_Add(m_Value(), m_Value()));
         });
}

}  // namespace

bool correct_dot_products(Function& function, const TargetMachine& target) {
  if (!target.getSubtargetImpl(function)->checkFeatures("+dot7-insts")) return false;
  const DataLayout& layout = function.getDataLayout();
  auto is_accepted = [&](const Value* factor) {
    return !isa<Constant>(factor) && (passes_for_byte(factor) || is_byte(factor, layout));
  };
  bool changed = false;
  for (Instruction& product : instructions(function)) {
    bool multiplies = match(&product, m_Mul(m_Value(), m_Value())) ||
                      match(&product, m_Intrinsic<Intrinsic::amdgcn_mul_u24>()) ||
                      match(&product, m_Intrinsic<Intrinsic::amdgcn_mul_i24>());
    if (!multiplies || !product.getType()->isIntegerTy()) continue;
    Value *a = product.getOperand(0), *b = product.getOperand(1);
    if (!is_accepted(a) || !is_accepted(b)) continue;
    if (is_byte(a, layout) && is_byte(b, layout) && is_only_added(&product)) continue;
    IRBuilder<> builder(&product);
    product.setOperand(0, opaque(builder, a, 7));  // few enough bits for it to keep its range
    changed = true;
  }
  return changed;
}

}  // namespace amdgpu_corrections
