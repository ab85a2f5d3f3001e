// The code in a GPU's memory. An instruction is decoded when a wave first comes to it.
#pragma once

#include <map>
#include <mutex>

#include "common/target.h"
#include "isa/instruction.h"

namespace emulator {

class Program {
 public:
  Program(const Target& target, u32 lanes, PageTable& pages);
  ~Program();

  // Where there is no instruction that is emulated, gives one that faults when it is run.
  const Instruction& at(u64 address);

  const Instruction& follow(Link& link, u64 address) {
    const Instruction* known = link.load(std::memory_order_acquire);
    if (!known) link = known = &at(address);
    return *known;
  }
  const Instruction& after(const Instruction& instruction) {
    return follow(instruction.next, instruction.address + instruction.size);
  }

  // Whether a wave would come to this instruction from a branch that none of its lanes took, with no lane active.
  // It knows only the code that has run.
  bool runs_without_lanes(const Instruction& instruction);

 private:
  Decoded read(u64 address);
  bool finds_path_without_lanes(u64 address) const;

  const Target& target_;
  u32 lanes_;
  PageTable& pages_;
  void* disassembler_;
  std::mutex mutex_;
  std::map<u64, Decoded> instructions_;
  std::map<u64, bool> runs_without_lanes_;
};

}  // namespace emulator
