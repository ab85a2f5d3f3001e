// What both corrections of integer division use.
#pragma once

#include <llvm/IR/InstIterator.h>

#include "opaque.h"

namespace amdgpu_corrections {

// The back end divides narrow numbers as floats. That is exact for this many bits, not counting a sign.
inline constexpr unsigned exact_float_bits = 22;

inline bool is_signed(const llvm::Instruction& division) {
  return division.getOpcode() == llvm::Instruction::SDiv || division.getOpcode() == llvm::Instruction::SRem;
}

// Splits each division of vectors into its elements, as the back end would. Returns the function's divisions and
// remainders in their order. Those of more than 64 bits have become loops by now.
inline llvm::SmallVector<llvm::BinaryOperator*> scalar_divisions(llvm::Function& function) {
  llvm::SmallVector<llvm::BinaryOperator*> found;
  for (llvm::Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (!instruction.isIntDivRem()) continue;
    auto* division = llvm::cast<llvm::BinaryOperator>(&instruction);
    auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(division->getType());
    if (!vector) {
      found.push_back(division);
      continue;
    }
    llvm::IRBuilder<> builder(division);
    llvm::Value* result = llvm::PoisonValue::get(vector);
    for (unsigned i = 0; i < vector->getNumElements(); ++i) {
      llvm::Value* numerator = builder.CreateExtractElement(division->getOperand(0), i);
      llvm::Value* divisor = builder.CreateExtractElement(division->getOperand(1), i);
      found.push_back(builder.Insert(
          llvm::BinaryOperator::CreateWithCopiedFlags(division->getOpcode(), numerator, divisor, division)));
      result = builder.CreateInsertElement(result, found.back(), i);
    }
    division->replaceAllUsesWith(result);
    division->eraseFromParent();
  }
  return found;
}

// Makes the back end forget what it knows of an operand's lowest `bits` bits. The division first gets a register's
// width, or extending the operand would tell its range again. Returns that division.
inline llvm::BinaryOperator* hide_range(llvm::BinaryOperator* division, unsigned operand, unsigned bits) {
  llvm::IRBuilder<> builder(division);
  llvm::Type* word = builder.getIntNTy(division->getType()->getIntegerBitWidth() > 32 ? 64 : 32);
  llvm::Value* operands[2];
  for (unsigned i : {0, 1}) operands[i] = builder.CreateIntCast(division->getOperand(i), word, is_signed(*division));
  operands[operand] = opaque(builder, operands[operand], bits);
  auto* hidden = builder.Insert(
      llvm::BinaryOperator::CreateWithCopiedFlags(division->getOpcode(), operands[0], operands[1], division));
  division->replaceAllUsesWith(builder.CreateTrunc(hidden, division->getType()));
  division->eraseFromParent();
  return hidden;
}

}  // namespace amdgpu_corrections
