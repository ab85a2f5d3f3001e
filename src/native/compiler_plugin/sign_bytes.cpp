// Instruction selection turns an `or` of shifted bytes into one v_perm_b32. It takes the bytes that a signed shift
// fills for zeros, so (a >> 16) | (b << 16) loses the sign of a. Such a shift is hidden from it.
//
// https://github.com/llvm/llvm-project/pull/198708
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "back_end.h"
#include "opaque.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace amdgpu_corrections {
namespace {

// Whether the user merges bytes, or only moves them on the way to one that does.
bool merges_bytes(const User* user, unsigned depth = 0) {
  if (match(user, m_CombineOr(m_Or(m_Value(), m_Value()),
                              m_CombineOr(m_Intrinsic<Intrinsic::fshl>(), m_Intrinsic<Intrinsic::fshr>()))))
    return true;
  bool moves = isa<TruncInst, ZExtInst, SExtInst, FreezeInst>(user) ||
               match(user, m_Shift(m_Value(), m_ConstantInt())) || match(user, m_And(m_Value(), m_ConstantInt())) ||
               match(user, m_BSwap(m_Value()));
  return moves && depth < 6 && any_of(user->users(), [&](const User* next) { return merges_bytes(next, depth + 1); });
}

}  // namespace

bool correct_sign_bytes(Function& function, const TargetMachine&) {
  bool changed = false;
  for (Instruction& shift : make_early_inc_range(instructions(function))) {
    uint64_t amount;
    if (!shift.getType()->isIntegerTy() || !match(&shift, m_AShr(m_Value(), m_ConstantInt(amount))) || amount % 8)
      continue;
    SmallVector<Use*> uses;
    for (Use& use : shift.uses())
      if (merges_bytes(use.getUser())) uses.push_back(&use);
    if (uses.empty()) continue;
    IRBuilder<> builder(shift.getNextNode());
    Value* hidden = opaque(builder, &shift);
    for (Use* use : uses) use->set(hidden);
    changed = true;
  }
  return changed;
}

}  // namespace amdgpu_corrections
