// A line of LLVM's disassembly, taken apart. The emulator knows instructions by their text, not by their encodings.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/target.h"
#include "isa/operand.h"

namespace emulator {

class Assembly {
 public:
  // `encoding` is the instruction's first word.
  Assembly(std::string_view text, const Target& gpu, u32 wave_size, u32 encoding);

  const Target& target;
  u32 lanes;
  u16 immediate;     // the low half of the encoding, for fields that have many ways of being printed
  std::string name;  // the mnemonic without its encoding's suffix, in one spelling for all generations
  std::vector<Operand> operands;
  std::unique_ptr<Assembly> partner;  // the second half of a dual-issue instruction

  // Throws a Fault if it is missing or was not understood.
  const Operand& operand(size_t index) const;

  // Modifiers. Asking about one counts as handling it.
  bool has(std::string_view modifier) const { return find(modifier); }
  std::string_view word(std::string_view modifier) const;
  i64 number(std::string_view modifier, i64 otherwise = 0) const;
  std::vector<int> list(std::string_view modifier) const;
  u32 bits(std::string_view modifier, u32 otherwise = 0) const;  // a list of zeros and ones, the first as bit 0
  void ignore_modifiers() const;
  // Throws a Fault if a modifier was not handled, since ignoring it could give a wrong result.
  void check_modifiers() const;

 private:
  struct Modifier {
    std::string name, value;
    mutable bool handled = false;
  };

  const Modifier* find(std::string_view modifier) const;

  std::vector<Modifier> modifiers_;
};

// Text helpers for the decoders.
inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }
bool is_one_of(std::string_view word, std::string_view words);  // `words` are separated by spaces
std::vector<std::string> split(std::string_view text, char separator);
bool replace(std::string& text, std::string_view old, std::string_view fresh);  // the first only

// Which outcomes of a comparison satisfy a condition such as "le" or "nge".
enum Relation : u32 { less = 1, equal = 2, greater = 4, unordered = 8 };
u32 relations(std::string_view condition);

}  // namespace emulator
