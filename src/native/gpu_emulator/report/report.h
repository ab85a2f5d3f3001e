// Tells the user of a kernel's mistakes, and the launcher that there were some.
#pragma once

#include <initializer_list>

#include "common/suppressions.h"
#include "dispatch/launch.h"
#include "isa/instruction.h"

namespace emulator {

// Which workgroup of which dispatch.
struct GroupPlace {
  const Launch* launch;
  std::array<u32, 3> id, size;
};

// One thread of a workgroup at one instruction.
struct Step {
  const char* label;  // tells the two steps of a finding apart; null if there is only one
  const Instruction* instruction;
  u32 wave, lane;
};

// Whether this is the instruction's first finding of that kind. Only that one is worth a message.
inline bool is_first_finding(const Instruction& instruction, Finding kind) {
  u8 bit = 1 << int(kind);
  return !(instruction.findings & bit) && !(instruction.findings.fetch_or(bit) & bit);
}

// The run goes on. Says nothing if the finding is suppressed, or was reported for the same lines of the same kernel.
void report_finding(const GroupPlace& group, Finding kind, const std::string& message,
                    std::initializer_list<Step> steps);

// These end the process.
[[noreturn]] void stop_kernel(const GroupPlace& group, const std::string& message, const Step& step);
[[noreturn]] void stop_queue(const std::string& message);

}  // namespace emulator
