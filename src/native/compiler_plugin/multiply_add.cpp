// A 64-bit product of 24-bit numbers becomes an operation that ignores the high bits, so their masks are dropped. With
// an addition after it, that becomes v_mad_u64_u32, which does not ignore them: (a & 0xffffff) * (b & 0xffffff) + c
// multiplies all of a and b. Here such a product becomes an ordinary one of 32-bit numbers, which gives the same
// instruction and keeps the masks.
//
// https://github.com/llvm/llvm-project/pull/198729
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "back_end.h"
#include "opaque.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace amdgpu_corrections {

bool correct_multiply_add(Function& function, const TargetMachine&) {
  auto has_no_mask = [](Value* value) {
    return is_plain(value) || (isa<ZExtInst>(value) && cast<ZExtInst>(value)->getSrcTy()->getIntegerBitWidth() < 24);
  };
  bool changed = false;
  for (Instruction& product : make_early_inc_range(instructions(function))) {
    Value *a, *b;
    if (!match(&product, m_Intrinsic<Intrinsic::amdgcn_mul_u24>(m_Value(a), m_Value(b)))) continue;
    if (!product.getType()->isIntegerTy(64) || (has_no_mask(a) && has_no_mask(b))) continue;
    IRBuilder<> builder(&product);
    // Without hiding a factor, it would be a product of 24 bits again.
    a = builder.CreateZExt(opaque(builder, builder.CreateAnd(a, 0xffffff)), product.getType());
    b = builder.CreateZExt(builder.CreateAnd(b, 0xffffff), product.getType());
    product.replaceAllUsesWith(builder.CreateMul(a, b));
    product.eraseFromParent();
    changed = true;
  }
  return changed;
}

}  // namespace amdgpu_corrections
