// unions.cpp changes how some unions are passed, so a call between code with and without it would give garbage. This
// finds such calls. Objects that pass no such union to each other still link.
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "corrections.h"

using namespace llvm;

namespace amdgpu_corrections {
namespace {

bool is_corrected(const Function& function) { return function.hasFnAttribute(unions_in_memory); }

bool passes_through_memory(const AttributeList& attributes) {
  return attributes.hasAttrSomewhere(Attribute::StructRet) || attributes.hasAttrSomewhere(Attribute::DeadOnReturn);
}

bool agree(const CallBase& call, const Function& callee) {
  // A large argument is a pointer either way. With `byref` the callee makes the copy, and otherwise the caller.
  return call.getFunctionType() == callee.getFunctionType() && all_of(callee.args(), [&](const Argument& argument) {
           return argument.hasByRefAttr() == call.getAttributes().hasParamAttr(argument.getArgNo(), Attribute::ByRef);
         });
}

// The function that the call reaches with the other convention, if there is one.
const Function* mismatched_callee(const CallBase& call, ArrayRef<const Function*> address_taken) {
  auto is_mismatched = [&](const Function* callee) {
    const AttributeList corrected = is_corrected(*callee) ? callee->getAttributes() : call.getAttributes();
    return is_corrected(*callee) != is_corrected(*call.getFunction()) && passes_through_memory(corrected) &&
           !agree(call, *callee);
  };
  if (!call.isIndirectCall()) {
    auto* callee = dyn_cast<Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
    return callee && !callee->isDeclaration() && is_mismatched(callee) ? callee : nullptr;
  }
  // A pointer may lead to any function whose address is taken, so one that fits excuses the call.
  if (any_of(address_taken, [&](const Function* callee) { return agree(call, *callee); })) return nullptr;
  auto found = find_if(address_taken, is_mismatched);
  return found == address_taken.end() ? nullptr : *found;
}

}  // namespace

std::string find_mixed_unions(const Module& module) {
  auto defined = make_filter_range(module, [](const Function& function) { return !function.isDeclaration(); });
  if (all_of(defined, is_corrected) || none_of(defined, is_corrected)) return "";
  SmallVector<const Function*> address_taken;
  for (const Function& function : defined)
    if (function.getCallingConv() != CallingConv::AMDGPU_KERNEL && function.hasAddressTaken())
      address_taken.push_back(&function);
  for (const Function& caller : defined) {
    for (const Instruction& instruction : instructions(caller)) {
      auto* call = dyn_cast<CallBase>(&instruction);
      const Function* callee = call ? mismatched_callee(*call, address_taken) : nullptr;
      if (!callee) continue;
      return "'" + demangle(caller.getName()) + "' calls '" + demangle(callee->getName()) +
             "', but they pass unions in different ways. Compile '" +
             demangle((is_corrected(caller) ? *callee : caller).getName()) + "' again with this SDK's compiler.";
    }
  }
  return "";
}

}  // namespace amdgpu_corrections
