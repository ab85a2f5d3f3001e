// A way to hide a value from the back end's faulty optimisations that, as a rule, costs no instruction.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace amdgpu_corrections {

// Returns the integer, xor a zero that the back end cannot see through. It then knows neither where the value came
// from, nor its lowest `bits` bits. Once instructions are selected it does see the zero, and drops the xor.
inline llvm::Value* opaque(llvm::IRBuilder<>& builder, llvm::Value* value, unsigned bits = 64) {
  unsigned width = value->getType()->getIntegerBitWidth();
  llvm::Type* word = builder.getIntNTy(width > 32 ? 64 : 32);
  llvm::Value* zero =
      builder.CreateIntrinsic(word, llvm::Intrinsic::amdgcn_readfirstlane, {llvm::Constant::getNullValue(word)});
  if (bits < width) zero = builder.CreateAnd(zero, llvm::maskTrailingOnes<uint64_t>(bits));
  return builder.CreateXor(value, builder.CreateZExtOrTrunc(zero, value->getType()));
}

// Whether instruction selection sees no arithmetic behind the value, so that there is nothing to hide.
inline bool is_plain(const llvm::Value* value) {
  return llvm::isa<llvm::Constant, llvm::Argument, llvm::PHINode, llvm::LoadInst, llvm::ExtractValueInst>(value);
}

}  // namespace amdgpu_corrections
