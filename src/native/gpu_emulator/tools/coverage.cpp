// Says which instructions of some code are not emulated:
//
//   llvm-objdump -d CODE_OBJECT | coverage GFX
#include <iostream>
#include <map>
#include <set>

#include "isa/assembly.h"
#include "isa/instruction.h"

int main(int count, char** arguments) try {
  using namespace emulator;
  if (count != 2) throw Fault{"usage: llvm-objdump -d CODE_OBJECT | coverage GFX"};
  Target target = Target::parse(arguments[1]);
  struct Gap {
    u64 count;
    std::string example;
  };
  std::map<std::string, Gap> gaps;
  std::set<std::string> mnemonics;
  u64 instructions = 0, missing = 0;

  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line);) {
    // An instruction is indented, and a comment gives its address and its encoding.
    size_t comment = line.find("//"), colon = line.find(": ", comment);
    if (!line.starts_with('\t') || colon == line.npos || line.starts_with("\t.long") || contains(line, "s_code_end"))
      continue;
    std::string text = line.substr(1, line.find_last_not_of(' ', comment - 1));
    std::string mnemonic = text.substr(0, text.find(' '));
    mnemonics.insert(mnemonic);
    instructions++;
    try {
      decode(Assembly(text, target, target.generation() >= 10 ? 32 : 64, std::strtoul(&line[colon + 2], nullptr, 16)));
    } catch (const Fault& fault) {
      missing++;
      if (!gaps[mnemonic].count++) gaps[mnemonic].example = text + "  (" + fault.message + ")";
    }
  }
  for (auto& [mnemonic, gap] : gaps) std::printf("%9lu  %s\n", gap.count, gap.example.c_str());
  std::printf("%s: %lu of %lu instructions and %zu of %zu mnemonics are not emulated\n", target.name.c_str(), missing,
              instructions, gaps.size(), mnemonics.size());
  return missing != 0;
} catch (const emulator::Fault& fault) {
  emulator::stop(2, fault.message);
}
