// Clang passes and returns a union in registers as one of its members, and so drops what other members keep under that
// member's padding. Such a union now goes through memory, with every record that holds one. The IR does not say which
// arguments were unions, so this works on the syntax tree.
//
// Upstream has no fix yet: https://github.com/llvm/llvm-project/issues/198603
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

#include "corrections.h"

using namespace clang;

namespace amdgpu_corrections {
namespace {

const RecordDecl* record_in(const FieldDecl* field) {
  return field->getType()->getBaseElementTypeUnsafe()->getAsRecordDecl();
}

bool is_empty(const RecordDecl* record) {
  if (auto* cxx = dyn_cast_or_null<CXXRecordDecl>(record)) return cxx->isEmpty();
  return record && record->field_empty();
}

bool holds_data(const FieldDecl* field) { return !field->isUnnamedBitField() && !is_empty(record_in(field)); }

bool has_padding(const ASTContext& ast, QualType type) {
  type = ast.getBaseElementType(type);
  uint64_t size = ast.getTypeSize(type), used = 0;
  if (auto* vector = type->getAs<VectorType>())
    return vector->getNumElements() * ast.getTypeSize(vector->getElementType()) != size;
  // A long double has the host's size, and a double's bits.
  if (type->isRealFloatingType()) return llvm::APFloat::getSizeInBits(ast.getFloatTypeSemantics(type)) != size;
  const RecordDecl* record = type->getAsRecordDecl();
  if (!record) return false;
  if (auto* derived = dyn_cast<CXXRecordDecl>(record)) {
    for (const CXXBaseSpecifier& base : derived->bases()) {
      if (is_empty(base.getType()->getAsRecordDecl())) continue;
      if (has_padding(ast, base.getType())) return true;
      used += ast.getTypeSize(base.getType());
    }
  }
  for (const FieldDecl* field : record->fields()) {
    if (!holds_data(field)) continue;
    if (has_padding(ast, field->getType())) return true;
    used += field->isBitField() ? field->getBitWidthValue() : ast.getTypeSize(field->getType());
  }
  // Clang fills a union up to its size with bytes, and passes those.
  return !record->isUnion() && used != size;
}

// With one member, as in std::optional, the padding holds nothing.
bool loses_bytes(const RecordDecl& record) {
  const ASTContext& ast = record.getASTContext();
  return record.isUnion() && llvm::count_if(record.fields(), holds_data) > 1 &&
         has_padding(ast, ast.getCanonicalTagType(&record));
}

// Clang hands the mark on to classes and lambdas by itself, but in C not through an array.
bool holds_marked_record(const FieldDecl* field) {
  const RecordDecl* record = record_in(field);
  return record && record->getArgPassingRestrictions() == RecordArgPassingKind::CanNeverPassInRegs;
}

class UnionMarker : public ASTConsumer {
  void HandleTagDeclDefinition(TagDecl* tag) override {
    auto* record = dyn_cast<RecordDecl>(tag);
    if (!record || record->isDependentType() || record->isInvalidDecl()) return;
    if (loses_bytes(*record) || llvm::any_of(record->fields(), holds_marked_record))
      record->setArgPassingRestrictions(RecordArgPassingKind::CanNeverPassInRegs);
  }
};

class UnionAction : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, StringRef) override {
    if (compiler.getTarget().getTriple().getOS() != llvm::Triple::AMDHSA) return std::make_unique<ASTConsumer>();
    compiler.getCodeGenOpts().DefaultFunctionAttrs.push_back(unions_in_memory);
    return std::make_unique<UnionMarker>();
  }
  bool ParseArgs(const CompilerInstance&, const std::vector<std::string>&) override { return true; }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

}  // namespace

void correct_front_end() {
  static FrontendPluginRegistry::Add<UnionAction> registration("amdgpu-unions",
                                                               "keeps all bytes of unions passed by value");
}

}  // namespace amdgpu_corrections
